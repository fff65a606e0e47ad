//! The T4 format for tuning results, as Kernel Tuner and the benchmark hub write it.

use records::{Kind, Record, Status, field, number};
use serde_json::{Map, Value, json};

use crate::group::{Group, Run};
use crate::objective::Objective;
use crate::space::Problem;

pub fn document(problem: &Problem, objective: &Objective, groups: &[Group]) -> Value {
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

/// One for each configuration, with the times of all its `runs`.
fn result(configuration: &Record, runs: &[&Run], objective: &Objective) -> Value {
    let record = &runs.iter().find(|run| run.value.is_none()).unwrap_or(&runs[0]).record;
    let is_of_build = || {
        ["compil", "build", "cc ", "rtc "]
            .iter()
            .any(|word| record.text(field::ERROR).is_some_and(|error| error.contains(word)))
    };
    let (invalidity, marker) = match record.status() {
        Status::Ok => ("correct", ""),
        Status::Wrong => ("correctness", "RuntimeFailedConfig"),
        Status::Timeout => ("timeout", "RuntimeFailedConfig"),
        Status::Skipped => ("constraints", "InvalidConfig"),
        Status::Failed if is_of_build() => ("compile", "CompilationFailedConfig"),
        _ => ("runtime", "RuntimeFailedConfig"),
    };
    let is_measured = |(name, value): &(&str, records::Value<'_>)| {
        *name == objective.field
            || (value.kind == Kind::Number
                && field::is_measurement(name)
                && configuration.get(name).is_none())
    };
    let (measurements, runtimes): (Vec<Value>, Vec<f64>) = if marker.is_empty() {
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
        (vec![measurement(&objective.field, json!(marker))], Vec::new())
    };
    let setting = |value: records::Value<'_>| {
        serde_json::from_str(value.text)
            .ok()
            .filter(|_| value.kind != Kind::Text)
            .unwrap_or_else(|| json!(value.text))
    };
    json!({
        "configuration": configuration.iter().map(|(name, value)| (name.to_owned(), setting(value))).collect::<Map<_, _>>(),
        "invalidity": invalidity,
        "correctness": u8::from(marker.is_empty()),
        "times": { "runtimes": runtimes },
        "measurements": measurements,
        "objectives": [their_name(&objective.field)],
    })
}

fn measurement(name: &str, value: Value) -> Value {
    json!({ "name": their_name(name), "value": value, "unit": if field::is_time(name) { "ms" } else { "" } })
}

fn their_name(name: &str) -> &str {
    if name == field::TIME_MS { "time" } else { name }
}
