//! Lines that are our records already, as kernel-trace, kernel-run or a user's own program prints them.

use records::{Kind, Record, field};

use crate::parser::Found;

pub const NAME: &str = "records";

/// The record on `line`. It may follow a print that had no line end.
pub fn find(line: &str) -> Option<Found> {
    let line = line.trim_end();
    if !line.ends_with('}') || !line.contains("\"case\"") {
        return None;
    }
    let mut record = Record::default();
    let mut starts = line.find('{').into_iter().chain(line.find("{\"case\""));
    starts.find(|&start| records::parse_json(&line.as_bytes()[start..], &mut record).is_ok())?;
    // A program may also log in JSON which case it is starting.
    let is_result = record.get(field::STATUS).is_some()
        || record.get(field::TIME_MS).is_some()
        || record.iter().any(|(_, value)| value.kind == Kind::Number);
    let command = record.text(field::CASE).filter(|_| is_result)?.to_owned();
    let name = record.text(field::PART).map(str::to_owned);
    // The case of a trace is the command, which has the paths of its build in it.
    let is_own_case = !trace::is_trace_record(&record);
    for name in [field::CASE, field::PART, field::LOG] {
        record.remove(name);
    }
    Some(Found { command: Some(command), name, is_own_case, record, ..Found::default() })
}
