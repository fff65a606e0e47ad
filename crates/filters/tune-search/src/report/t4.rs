//! `--t4`: the T4 format for tuning results, as Kernel Tuner and the benchmark hub write it.

use std::io::{self, Write};

use cli::Output;
use records::{Kind, Record, Status, field, number};
use serde_json::{Map, Value, json};

use super::format::{Purpose, Report, Results};
use super::numbers::typed;
use crate::group::Run;
use crate::objective::Objective;

/// An error that contains one of these comes from building the kernel, not from running it.
const BUILD_WORDS: [&str; 4] = ["compil", "build", "cc ", "rtc "];

pub struct T4;

impl Report for T4 {
    fn purpose(&self) -> Purpose {
        Purpose::Account
    }

    fn write(&self, results: Results<'_>, out: &mut Output) -> io::Result<()> {
        writeln!(out, "{:#}", document(results))
    }
}

fn document(Results { problem, objective, groups, .. }: Results<'_>) -> Value {
    let mut results = Vec::new();
    for (index, group) in groups.iter().enumerate() {
        let (repeats, firsts): (Vec<&Run>, Vec<&Run>) = group.runs.iter().partition(|run| run.task.is_repeat);
        for first in firsts {
            let runs: Vec<&Run> = [first]
                .into_iter()
                .chain(repeats.iter().copied().filter(|run| run.task.point == first.task.point))
                .collect();
            results.push(result(&problem.record(index, &first.task.point), &runs, objective));
        }
    }
    json!({ "schema_version": "1.0.0", "metadata": { "timeunit": "milliseconds" }, "results": results })
}

/// The entry of one configuration, with the times of all its `runs`. If any of them failed, it has failed.
fn result(configuration: &Record, runs: &[&Run], objective: &Objective) -> Value {
    let record = &runs.iter().find(|run| run.value.is_none()).unwrap_or(&runs[0]).record;
    let error = record.text(field::ERROR).unwrap_or_default();
    let is_build_error = BUILD_WORDS.iter().any(|word| error.contains(word));
    // In place of its measurements, a failed configuration has the name of its kind of failure.
    let (invalidity, failure) = match record.status() {
        Status::Ok => ("correct", ""),
        Status::Wrong => ("correctness", "RuntimeFailedConfig"),
        Status::Timeout => ("timeout", "RuntimeFailedConfig"),
        Status::Skipped => ("constraints", "InvalidConfig"),
        Status::Failed if is_build_error => ("compile", "CompilationFailedConfig"),
        _ => ("runtime", "RuntimeFailedConfig"),
    };
    let is_measured = |(name, value): &(&str, records::Value<'_>)| {
        *name == objective.field
            || (value.kind == Kind::Number
                && field::is_measurement(name)
                && configuration.get(name).is_none())
    };
    let (measurements, runtimes): (Vec<Value>, Vec<f64>) = if failure.is_empty() {
        let times = runs.iter().filter_map(|run| number::to_f64(run.record.text(field::TIME_MS)?));
        (
            record
                .iter()
                .filter(is_measured)
                .map(|(name, value)| measurement(name, json!(number::to_f64(value.text))))
                .collect(),
            times.collect(),
        )
    } else {
        (vec![measurement(&objective.field, json!(failure))], Vec::new())
    };
    json!({
        "configuration": configuration.iter().map(|(name, value)| (name.to_owned(), typed(value))).collect::<Map<_, _>>(),
        "invalidity": invalidity,
        "correctness": u8::from(failure.is_empty()),
        "times": { "runtimes": runtimes },
        "measurements": measurements,
        "objectives": [t4_name(&objective.field)],
    })
}

fn measurement(name: &str, value: Value) -> Value {
    json!({ "name": t4_name(name), "value": value, "unit": if field::is_time(name) { "ms" } else { "" } })
}

fn t4_name(name: &str) -> &str {
    if name == field::TIME_MS { "time" } else { name }
}
