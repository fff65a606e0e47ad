//! Runs the command for one configuration, and makes a record of whatever happens.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::ffi::OsStringExt;

use child::keeper::Request;
use child::{End, EndKind, Event, Keeper, Limits};
use input::Input;
use records::{Reader, Record, Status, field};

use crate::args::Args;
use crate::objective::Objective;

/// The field with `$TUNE_ID`.
pub const ID: &str = "tune_id";
/// The field that marks a run of `--confirm`.
pub const REPEAT: &str = "tune_repeat";

const OUTPUT_LIMIT: usize = 16 << 20;
const TAIL_BYTES: usize = 8 << 10;
const TAIL_LINES: usize = 6;

pub struct Outcome {
    pub end: End,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

/// Names a configuration by its values, made safe for a file name, and a hash that keeps such names apart.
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
        limits: Limits::with_timeout(args.timeout),
    })
}

/// Replaces each `{Name}` in `word`. It takes one pass, so that braces in a value stay as they are.
fn substitute(word: &OsStr, configuration: &Record) -> OsString {
    let mut pieces = word.as_encoded_bytes().split(|&byte| byte == b'{');
    let mut result = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let closing = piece.iter().position(|&byte| byte == b'}');
        if let Some(closing) = closing
            && let Ok(name) = str::from_utf8(&piece[..closing])
            && let Some(value) = configuration.get(name)
        {
            result.extend_from_slice(value.text.as_bytes());
            result.extend_from_slice(&piece[closing + 1..]);
        } else {
            result.push(b'{');
            result.extend_from_slice(piece);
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
        let mut all = first_two_records(&self.stdout)
            .map_err(|error| format!("the command must print one record and nothing else: {error:#}"))?;
        match all.len() {
            0 => Err("the command printed no record".into()),
            1 => Ok(all.remove(0)),
            _ => Err("the command printed several records; csv-merge --keep can choose one".into()),
        }
    }

    /// Whether this outcome says nothing about the configuration: the command was stopped from outside or could
    /// not be started, or its record says that the benchmark within it was stopped.
    pub fn is_cut_short(&self) -> bool {
        if self.end.kind() == EndKind::TimedOut {
            return false;
        }
        let tells_of_stop = |record: Record| {
            child::record_was_stopped(
                record.status(),
                record.text(field::EXIT).and_then(|exit| exit.parse().ok()),
            )
        };
        self.end.is_cut_short() || self.printed().is_ok_and(tells_of_stop)
    }

    /// The command's record with the parameters. Unless it is ok, it has no value of the objective.
    pub fn record(&self, configuration: &Record, objective: &Objective) -> Record {
        let printed = self.printed();
        let mut record = configuration.clone();
        if let Ok(printed) = &printed {
            record.fill_from(printed);
        }
        // A failure that the command reports itself says more than its exit status, unless its time was up.
        let has_own_failure = record.status() != Status::Ok && self.end.kind() != EndKind::TimedOut;
        if !has_own_failure {
            if !self.end.is_success() {
                record.fail(self.end.status(), &self.end.reason(self.tail().last().map(String::as_str)));
            } else if let Err(cause) = printed.and_then(|printed| check_value(objective, &record, &printed)) {
                record.fail(Status::Failed, &cause);
            } else {
                record.set_text(field::STATUS, Status::Ok.name());
            }
        }
        if record.status() != Status::Ok {
            record.remove(&objective.field);
        }
        record.remove(REPEAT);
        record.set_text(ID, &id_of(configuration));
        record
    }
}

fn first_two_records(output: &[u8]) -> anyhow::Result<Vec<Record>> {
    let mut reader = Reader::new(Input::new("its output", output))?;
    let (mut record, mut all) = (Record::default(), Vec::new());
    while all.len() < 2 && reader.read(&mut record)? {
        all.push(record.clone());
    }
    Ok(all)
}

/// Checks that `record` has a value of the objective that can have been measured.
fn check_value(objective: &Objective, record: &Record, printed: &Record) -> Result<(), String> {
    if let Some(time) = objective.zero_time(record) {
        return Err(format!("{time} is 0, so nothing was measured"));
    }
    let name = &objective.field;
    let Some(value) = objective.of(record) else {
        let names: Vec<&str> = printed.iter().map(|(name, _)| name).collect();
        return Err(format!("the record has no number {name}; it has {}", names.join(", ")));
    };
    if value < 0.0 && field::is_measurement(name) && !name.ends_with("_pct") {
        return Err(format!("{name} is {value}, which cannot have been measured"));
    }
    Ok(())
}
