//! Runs the command for one configuration, and makes a record of whatever happens.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::ffi::OsStringExt;

use child::worker::{OUTPUT_LIMIT, TAIL_BYTES, keep_tail};
use child::{End, EndKind, Event, Keeper, Limits, Request};
use input::Input;
use records::tuning::ABORT;
use records::{Reader, Record, Status, Value, field, number};

use crate::args::Args;
use crate::objective::{Objective, rank};
use crate::shared::Shared;

/// The field with `$TUNE_ID`.
pub const ID: &str = "tune_id";
/// The field that marks a run of `--confirm`.
pub const REPEAT: &str = "tune_repeat";

/// The field that holds a bare number, until the objective gives it a name.
pub const BARE: &str = "tune_number";

const TAIL_LINES: usize = 6;

pub struct Outcome {
    pub end: End,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// Whether the command said when it waited for its turn, so that those waits did not count as its time.
    pub tells_waits: bool,
}

/// Names a configuration by its values, made safe for a file name, and a hash that keeps such names apart.
pub fn id_of(configuration: &Record) -> String {
    let fields: Vec<(&str, &str)> = configuration.iter().map(|(name, value)| (name, value.text)).collect();
    let values = fields.iter().flat_map(|(_, text)| text.chars().chain(['_'])).take(60);
    let readable: String =
        values.map(|character| if character.is_ascii_alphanumeric() { character } else { '_' }).collect();
    readable + &blake3::hash(serde_json::json!(fields).to_string().as_bytes()).to_hex()[..12]
}

pub fn request(args: &Args, shared: &Shared, configuration: &Record, worker: usize) -> io::Result<Request> {
    let own = [("ID", id_of(configuration)), ("WORKER", worker.to_string())];
    let variables = configuration.iter().map(|(name, value)| (name, value.text.to_owned())).chain(own);
    let variables = variables.map(|(name, text)| (format!("TUNE_{name}"), text));
    let mut input = Vec::new();
    records::write_json(&mut input, configuration.iter())?;
    Ok(Request::new(
        args.command.iter().map(|word| substitute(word, configuration)).collect(),
        shared.environment.iter().cloned().chain(variables).map(|(name, text)| (name, Some(text))).collect(),
        input,
        Limits::with_timeout(args.timeout),
    ))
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
            keep_tail(&mut stderr, bytes);
        }
    })?;
    Ok(Outcome { end, stdout, stderr, tells_waits: false })
}

impl Outcome {
    /// The last lines that the command printed, other than a record.
    pub fn tail(&self) -> Vec<String> {
        let stray = if self.samples().is_ok() {
            &[][..]
        } else {
            &self.stdout[self.stdout.len().saturating_sub(TAIL_BYTES)..]
        };
        let texts = [stray, &self.stderr].map(String::from_utf8_lossy);
        let lines: Vec<&str> =
            texts.iter().flat_map(|text| text.lines()).filter(|line| !line.trim().is_empty()).collect();
        lines[lines.len().saturating_sub(TAIL_LINES)..].iter().map(|line| cli::excerpt(line, 300)).collect()
    }

    /// The records that the command printed, which are at least one and all of one case and part.
    fn samples(&self) -> Result<Vec<Record>, String> {
        if self.stdout.len() > OUTPUT_LIMIT {
            return Err(format!("the command printed more than the limit of {} MiB", OUTPUT_LIMIT >> 20));
        }
        let all = read_samples(&self.stdout)
            .map_err(|error| format!("the command must print one record and nothing else: {error:#}"))?;
        let first = all.first().ok_or("the command printed no record")?;
        for name in [field::CASE, field::PART] {
            if all.iter().any(|record| record.text(name) != first.text(name)) {
                return Err(format!(
                    "the command printed several records that differ in {name}; csv-merge --keep can choose one"
                ));
            }
        }
        Ok(all)
    }

    /// The first record that is not ok, or else the first, if the output is records.
    pub fn answer(&self) -> Option<Record> {
        self.samples().ok()?.into_iter().min_by_key(|record| record.status() == Status::Ok)
    }

    /// The record that stands for all: one that measured nothing, or else the median of the undisturbed.
    fn printed(&self, objective: &Objective) -> Result<Record, String> {
        let mut samples = self.samples()?;
        samples.sort_by_key(|record| record.status() == Status::Ok);
        let mut measured = Vec::new();
        for mut record in samples {
            if let Some(number) = record.text(BARE).map(str::to_owned) {
                record.clear();
                record.set_number(&objective.field, number);
            }
            let is_disturbed = is_disturbed(&record);
            let value = record.text(&objective.field).and_then(number::to_f64);
            match value {
                Some(value)
                    if record.status() == Status::Ok && check_value(objective, &record, &record).is_ok() =>
                {
                    measured.push((is_disturbed, value, record));
                }
                _ => return Ok(record),
            }
        }
        if measured.iter().any(|(is_disturbed, ..)| !is_disturbed) {
            measured.retain(|(is_disturbed, ..)| !is_disturbed);
        }
        measured.sort_by(|a, b| rank(objective.goal, a.1, b.1));
        Ok(measured.swap_remove(measured.len() / 2).2)
    }

    /// Why the command asks for the search to end, if it does.
    pub fn reason_to_abort(&self) -> Option<String> {
        let record = self.samples().ok()?.into_iter().find(|record| record.text(ABORT) == Some("true"))?;
        let reason = record.text(field::ERROR).map(str::to_owned).or_else(|| self.tail().pop());
        Some(reason.unwrap_or_else(|| "it gave no reason".into()))
    }

    /// Whether the command succeeded, but every sample of it is in doubt.
    pub fn is_disturbed(&self) -> bool {
        let is_in_doubt = |record: &Record| record.status() == Status::Ok && is_disturbed(record);
        self.end.is_success() && self.samples().is_ok_and(|samples| samples.iter().all(is_in_doubt))
    }

    /// Whether this outcome says nothing about the configuration: the command was stopped from outside or could
    /// not be started, or its record says that the benchmark within it was stopped or disturbed.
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
        self.end.is_cut_short() || self.is_disturbed() || self.answer().is_some_and(tells_of_stop)
    }

    /// The command's record with the parameters. Unless it is ok, it has no value of the objective.
    pub fn record(&self, configuration: &Record, objective: &Objective) -> Record {
        let printed = self.printed(objective);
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

/// Whether the record says that something else was on the device, or that the device was slowed down.
fn is_disturbed(record: &Record) -> bool {
    records::is_disturbed(record.text(field::DISTURBED))
}

/// Reads records, or lines that each hold a bare number.
fn read_samples(output: &[u8]) -> anyhow::Result<Vec<Record>> {
    let bare = |line: &str| {
        let mut record = Record::default();
        record.set(BARE, Value::infer(BARE, &number::to_json(line)?));
        Some(record)
    };
    let text = String::from_utf8_lossy(output);
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    if let Some(numbers) = lines.map(bare).collect() {
        return Ok(numbers);
    }
    let mut reader = Reader::new(Input::new("its output", output))?;
    let (mut record, mut all) = (Record::default(), Vec::new());
    while reader.read(&mut record)? {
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
    let Some(value) = record.text(name).and_then(number::to_f64) else {
        let names: Vec<&str> = printed.iter().map(|(name, _)| name).collect();
        return Err(format!("the record has no number {name}; it has {}", names.join(", ")));
    };
    if value < 0.0 && field::is_measurement(name) && !name.ends_with("_pct") {
        return Err(format!("{name} is {value}, which cannot have been measured"));
    }
    Ok(())
}
