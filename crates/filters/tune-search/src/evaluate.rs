//! Runs the command for one configuration, and makes a record of whatever happens.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::ffi::OsStringExt;
use std::time::Duration;

use child::keeper::Request;
use child::{End, Event, Keeper, Limits};
use input::Input;
use records::{Reader, Record, Status, field};

use crate::Args;
use crate::objective::Objective;

/// The field with `$TUNE_ID`.
pub const ID: &str = "tune_id";
/// The field that marks a run of `--confirm`.
pub const REPEAT: &str = "tune_repeat";

/// Longer than a pool's, so that one inside the command can clean up.
const GRACE: Duration = Duration::from_secs(4);
const OUTPUT_LIMIT: usize = 16 << 20;
const TAIL_BYTES: usize = 8 << 10;
const TAIL_LINES: usize = 6;

pub struct Outcome {
    pub end: End,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

/// The values, made safe for a file name, and a hash that keeps such names apart.
pub fn id_of(configuration: &Record) -> String {
    let fields: Vec<(&str, &str)> = configuration.iter().map(|(name, value)| (name, value.text)).collect();
    let values = fields.iter().flat_map(|(_, text)| text.chars().chain(['_'])).take(60);
    let readable: String =
        values.map(|character| if character.is_ascii_alphanumeric() { character } else { '_' }).collect();
    readable + &blake3::hash(serde_json::json!(fields).to_string().as_bytes()).to_hex()[..12]
}

pub fn request(args: &Args, configuration: &Record, worker: usize) -> io::Result<Request> {
    let own = [("ID", id_of(configuration)), ("WORKER", worker.to_string())];
    let variables = configuration.iter().map(|(name, value)| (name, value.text.to_owned())).chain(own);
    let mut input = Vec::new();
    records::write_json(&mut input, configuration.iter())?;
    Ok(Request {
        words: args.command.iter().map(|word| substitute(word, configuration)).collect(),
        environment: variables.map(|(name, text)| (format!("TUNE_{name}"), Some(text))).collect(),
        input,
        limits: Limits { timeout: args.timeout, grace: GRACE },
    })
}

/// In one pass, so that braces in a value stay as they are.
fn substitute(word: &OsStr, configuration: &Record) -> OsString {
    let mut pieces = word.as_encoded_bytes().split(|&byte| byte == b'{');
    let mut result = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let end = piece.iter().position(|&byte| byte == b'}');
        match end.and_then(|end| {
            Some((configuration.get(str::from_utf8(&piece[..end]).ok()?)?, &piece[end + 1..]))
        }) {
            Some((value, rest)) => result.extend([value.text.as_bytes(), rest].concat()),
            None => result.extend([b"{", piece].concat()),
        }
    }
    OsString::from_vec(result)
}

pub fn run(keeper: &mut Keeper, request: &Request, is_verbose: bool) -> io::Result<Outcome> {
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let end = keeper.run(request, |event| match event {
        Event::Stdout(bytes) if stdout.len() <= OUTPUT_LIMIT => stdout.extend_from_slice(bytes),
        Event::Stdout(_) => {}
        Event::Stderr(bytes) => {
            if is_verbose {
                let _ = io::stderr().write_all(bytes);
            }
            stderr.extend_from_slice(bytes);
            stderr.drain(..stderr.len().saturating_sub(TAIL_BYTES));
        }
    })?;
    Ok(Outcome { end, stdout, stderr })
}

impl Outcome {
    /// The last lines that the command printed, other than a record.
    pub fn tail(&self) -> Vec<String> {
        let stray = if self.printed().is_ok() {
            &[][..]
        } else {
            &self.stdout[self.stdout.len().saturating_sub(TAIL_BYTES)..]
        };
        let texts = [stray, &self.stderr].map(String::from_utf8_lossy);
        let lines: Vec<&str> =
            texts.iter().flat_map(|text| text.lines()).filter(|line| !line.trim().is_empty()).collect();
        lines[lines.len().saturating_sub(TAIL_LINES)..].iter().map(|line| cli::excerpt(line, 300)).collect()
    }

    fn printed(&self) -> Result<Record, String> {
        if self.stdout.len() > OUTPUT_LIMIT {
            return Err(format!("the command printed more than the limit of {} MiB", OUTPUT_LIMIT >> 20));
        }
        let read = || -> anyhow::Result<Vec<Record>> {
            let (mut reader, mut record, mut all) =
                (Reader::new(Input::new("its output", &self.stdout[..]))?, Record::default(), Vec::new());
            while all.len() < 2 && reader.read(&mut record)? {
                all.push(record.clone());
            }
            Ok(all)
        };
        let mut all = read()
            .map_err(|error| format!("the command must print one record and nothing else: {error:#}"))?;
        match all.len() {
            0 => Err("the command printed no record".into()),
            1 => Ok(all.remove(0)),
            _ => Err("the command printed several records; csv-merge --keep can choose one".into()),
        }
    }

    /// The command's record with the parameters. Unless it is ok, it has no value of the objective.
    pub fn record(&self, configuration: &Record, objective: &Objective) -> Record {
        let (printed, name) = (self.printed(), &objective.field);
        let mut record = configuration.clone();
        printed.iter().for_each(|printed| record.fill_from(printed));
        let ending = || {
            self.tail().last().map_or_else(|| self.end.to_string(), |line| format!("{}: {line}", self.end))
        };
        match (&self.end, printed, objective.of(&record)) {
            (End::TimedOut(_), ..) => record.fail(Status::Timeout, &self.end.to_string()),
            _ if record.status() != Status::Ok => {}
            (End::Signaled(_), ..) => record.fail(Status::Crashed, &ending()),
            (end, ..) if !end.is_success() => record.fail(Status::Failed, &ending()),
            (_, Err(cause), _) => record.fail(Status::Failed, &cause),
            (_, Ok(printed), None) => {
                let names: Vec<&str> = printed.iter().map(|(name, _)| name).collect();
                record.fail(
                    Status::Failed,
                    &format!("the record has no number {name}; it has {}", names.join(", ")),
                );
            }
            (_, _, Some(value)) if value < 0.0 && field::is_measurement(name) && !name.ends_with("_pct") => {
                record.fail(Status::Failed, &format!("{name} is {value}, which cannot have been measured"));
            }
            _ => record.set_text(field::STATUS, Status::Ok.name()),
        }
        if record.status() != Status::Ok {
            record.remove(name);
        }
        record.remove(REPEAT);
        record.set_text(ID, &id_of(configuration));
        record
    }
}
