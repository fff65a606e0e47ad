//! Lines that are our records already, as kernel-trace, kernel-run or a user's own program prints them.

use std::sync::LazyLock;

use records::{Kind, Record, Status, field};
use regex::Regex;

use crate::parser::Found;
use crate::text::pattern;

pub const NAME: &str = "records";

/// The record on `line`. It may follow a print that had no line end.
pub fn find(line: &str) -> Option<Found> {
    let line = line.trim_end();
    if !line.ends_with('}') || !line.contains("\"case\"") {
        return None;
    }
    let Some(mut record) = parse(line).or_else(|| parse(&without_nan(line))) else {
        let is_ours = line.starts_with("{\"case\"") && line.contains("\"time_ms\"");
        let reason = format!("a record is not valid JSON: {}", cli::excerpt(line, 200));
        return is_ours.then(|| Found::failure(None, Status::Incomplete, &reason));
    };
    let has_number = record.iter().any(|(_, value)| value.kind == Kind::Number);
    if line.contains("\"time_ms\"") && record.get(field::TIME_MS).is_none() && record.status() == Status::Ok {
        record.fail(Status::Failed, "the time is not a number");
    }
    let command =
        record.text(field::CASE).filter(|_| has_number || record.get(field::STATUS).is_some())?.to_owned();
    let name = record.text(field::PART).map(str::to_owned);
    // The case of a trace is the command, which has the paths of its build in it.
    let is_own_case = !trace::is_trace_record(&record);
    for name in [field::CASE, field::PART, field::LOG] {
        record.remove(name);
    }
    Some(Found { command: Some(command), name, is_own_case, record, ..Found::default() })
}

/// Whether `found` has a status or a measurement that we know. A program may also log in JSON which case it is
/// starting, and with what size.
pub fn is_certain(found: &Found) -> bool {
    found.record.iter().any(|(name, _)| name == field::STATUS || field::is_measurement(name))
}

fn parse(line: &str) -> Option<Record> {
    let mut record = Record::default();
    let mut starts = line.find('{').into_iter().chain(line.find("{\"case\""));
    starts.find(|&start| records::parse_json(&line.as_bytes()[start..], &mut record).is_ok())?;
    Some(record)
}

/// Python writes `NaN` and `Infinity` into JSON, which has no such numbers.
fn without_nan(line: &str) -> String {
    static NOT_FINITE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(": *)-?(?:NaN|Infinity|nan|inf)( *[,}])"#));
    NOT_FINITE.replace_all(line, "${1}null$2").into_owned()
}
