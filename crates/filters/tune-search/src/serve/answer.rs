//! Whether a worker's line can be the answer to the configuration that it was asked about.

use records::{Record, Status, field, number};

use crate::evaluate::BARE;

/// Whether the record has the objective. A greeting or a report of progress has not.
pub fn is_measurement(answer: &Record, objective: &str) -> bool {
    answer.text(objective).or(answer.text(BARE)).is_some()
}

/// Whether the record names a status that explains why nothing was measured.
pub fn reports_failure(answer: &Record) -> bool {
    let status = answer.status();
    status != Status::Ok
        && answer.text(field::STATUS).is_some_and(|text| text.eq_ignore_ascii_case(status.name()))
}

/// Whether the answer says which configuration it is about.
pub fn repeats_all(answer: &Record, configuration: &Record) -> bool {
    configuration.iter().all(|(name, _)| answer.text(name).is_some())
}

/// Names a parameter that the answer repeats with another value.
pub fn contradiction(answer: &Record, configuration: &Record) -> Option<String> {
    configuration.iter().find_map(|(name, asked)| {
        let given = answer.text(name).filter(|given| !is_same(given, asked.text))?;
        Some(format!("the worker answered for {name}={}, not {}", cli::excerpt(given, 60), asked.text))
    })
}

/// A worker's language may spell a number or a truth value in its own way.
fn is_same(a: &str, b: &str) -> bool {
    let value = |text: &str| match text.to_ascii_lowercase().as_str() {
        "true" => Some(1.0),
        "false" => Some(0.0),
        _ => number::to_f64(text),
    };
    a.trim() == b.trim() || value(a).is_some_and(|a| Some(a) == value(b))
}
