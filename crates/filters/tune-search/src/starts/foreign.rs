//! Results that are one JSON document: T4, Kernel Tuner's cache, Triton's autotune file, vLLM's table, and what
//! `--emit json` writes. Each entry becomes a record.

use anyhow::{Result, anyhow, ensure};
use indexmap::IndexMap;
use input::{Input, Line};
use records::{Record, Status, field};
use search::Goal;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::objective::Objective;
use crate::space::Problem;

const SIZE_LIMIT: usize = 256 << 20;
/// Older caches of Kernel Tuner give a failure this time.
const FAILED_TIME: f64 = 1e20;

/// A JSON object whose members are not parsed yet. The samples in them are many, and never needed.
type Object<'a> = IndexMap<String, &'a RawValue>;
type Settings = IndexMap<String, Value>;

#[derive(Clone, Copy)]
enum Format {
    T4,
    KernelTuner,
    Triton,
    Vllm,
    Emitted,
}

/// The records of `input` if it is such a document. Otherwise `input` is left as it was.
pub fn read(input: &mut Input<'_>, problem: &Problem, objective: &Objective) -> Result<Option<Vec<Record>>> {
    let mut first = Line::default();
    let mut skipped = Vec::new();
    while input.read(&mut first)? && first.is_blank_or_comment() && skipped.len() < 1000 {
        skipped.push(first.clone());
    }
    let mut bytes = first.raw.clone();
    let is_document =
        first.content().trim_ascii_start().starts_with(b"{") && is_document(&String::from_utf8_lossy(&bytes));
    if !is_document {
        input.unread(skipped.into_iter().chain([first]).filter(|line| !line.raw.is_empty()));
        return Ok(None);
    }
    let mut line = Line::default();
    while input.read(&mut line)? {
        ensure!(
            bytes.len() + line.raw.len() <= SIZE_LIMIT,
            "{}: the document is larger than the limit of {} MiB",
            input.name(),
            SIZE_LIMIT >> 20
        );
        bytes.extend(&line.raw);
    }
    let text = repaired(String::from_utf8_lossy(&bytes).into_owned());
    let document: Object<'_> = serde_json::from_str(&text).map_err(|error| {
        input
            .error(first.number + (error.line() as u64).saturating_sub(1), format!("not valid JSON: {error}"))
    })?;
    let entries = Entries { problem, objective };
    let records = match format_of(&document) {
        Some(Format::T4) => entries.t4(&document),
        Some(Format::KernelTuner) => entries.kernel_tuner(&document),
        Some(Format::Triton) => entries.triton(&document),
        Some(Format::Vllm) => entries.vllm(&document),
        Some(Format::Emitted) => entries.emitted(&document),
        None => serde_json::from_str(&text).map(|settings: Settings| vec![record_of(&settings)]),
    };
    records
        .map(Some)
        .map_err(|error| anyhow!("{}: an entry is not as its format has it: {error}", input.name()))
}

/// Whether a first line that opens an object belongs to a document, and is no record.
fn is_document(line: &str) -> bool {
    match serde_json::from_str(&without_infinities(line)) {
        Ok(object) => format_of(&object).is_some(),
        Err(error) => error.is_eof(),
    }
}

fn format_of(document: &Object<'_>) -> Option<Format> {
    let holds =
        |key: &str, opening: char| document.get(key).is_some_and(|value| value.get().starts_with(opening));
    if holds("results", '[') {
        Some(Format::T4)
    } else if holds("cache", '{') {
        Some(Format::KernelTuner)
    } else if holds("configs_timings", '[') {
        Some(Format::Triton)
    } else if holds("winners", '[') {
        Some(Format::Emitted)
    } else {
        document.keys().any(|key| key.parse::<u64>().is_ok() && holds(key, '{')).then_some(Format::Vllm)
    }
}

/// Python writes these words for numbers that JSON lacks.
fn without_infinities(text: &str) -> String {
    text.replace("-Infinity", "null").replace("Infinity", "null").replace("NaN", "null")
}

/// Mends what the tools are known to write. Kernel Tuner leaves its cache open until a run has ended.
fn repaired(text: String) -> String {
    let is_valid = |text: &str| serde_json::from_str::<Object<'_>>(text).is_ok();
    if is_valid(&text) {
        return text;
    }
    let text = without_infinities(&text);
    let closed = format!("{}}}}}", text.trim_end().trim_end_matches(','));
    if is_valid(&closed) { closed } else { text }
}

fn member<'a, T: Deserialize<'a>>(object: &Object<'a>, key: &str) -> serde_json::Result<T> {
    serde_json::from_str(object.get(key).map_or("null", |raw| raw.get()))
}

/// A record of the plain values in `settings`.
fn record_of(settings: &Settings) -> Record {
    let mut record = Record::default();
    for (name, value) in settings {
        match value {
            Value::String(text) => record.set_text(name, text),
            Value::Number(_) | Value::Bool(_) => record.set_text(name, &value.to_string()),
            _ => {}
        }
    }
    record
}

struct Entries<'a> {
    problem: &'a Problem,
    objective: &'a Objective,
}

impl Entries<'_> {
    /// Gives `record` its value of the objective. Only the order and the ratios of values matter, so the time
    /// stands in where the objective was not kept. With neither, the entry has failed.
    fn measured(&self, mut record: Record, value: Option<f64>, time: Option<f64>) -> Record {
        let time = time.filter(|time| *time > 0.0 && *time < FAILED_TIME);
        let by_time =
            time.map(|time| if self.objective.goal == Goal::Minimize { time } else { time.recip() });
        match value.filter(|value| value.abs() < FAILED_TIME).or(by_time) {
            Some(value) => record.set_number(&self.objective.field, value),
            None => record.set_text(field::STATUS, Status::Failed.name()),
        }
        record
    }

    /// A group from sizes that have no names. They are taken in order, if we have as many numeric columns.
    fn group_of(&self, key: &Value) -> Record {
        let items = key.as_array().map_or(std::slice::from_ref(key), Vec::as_slice);
        let sizes: Vec<i64> =
            items.iter().filter_map(|item| item.as_i64().or_else(|| item.as_str()?.parse().ok())).collect();
        let columns: Vec<_> = self.problem.separate.iter().filter(|column| column.is_whole()).collect();
        let mut group = Record::default();
        if columns.len() == sizes.len() {
            for (column, size) in columns.iter().zip(sizes) {
                group.set_number(&column.name, size);
            }
        }
        group
    }

    fn t4(&self, document: &Object<'_>) -> serde_json::Result<Vec<Record>> {
        #[derive(Deserialize)]
        struct Entry {
            configuration: Settings,
            invalidity: Option<String>,
            measurements: Option<Vec<Settings>>,
            times: Option<Times>,
        }
        #[derive(Deserialize)]
        struct Times {
            runtimes: Option<Vec<Option<f64>>>,
        }
        let mut records = Vec::new();
        for raw in member::<Vec<&RawValue>>(document, "results")? {
            let entry: Entry = serde_json::from_str(raw.get())?;
            let measurement = |name: &str| {
                let mut all = entry.measurements.iter().flatten();
                all.find(|own| own.get("name").is_some_and(|own| own == name))?.get("value")?.as_f64()
            };
            let samples = entry.times.and_then(|times| times.runtimes).unwrap_or_default();
            let mean = samples.iter().flatten().sum::<f64>() / samples.len() as f64;
            let is_correct = entry.invalidity.is_none_or(|word| word == "correct");
            let [value, time] = [measurement(&self.objective.field), measurement("time").or(Some(mean))]
                .map(|value| value.filter(|_| is_correct));
            records.push(self.measured(record_of(&entry.configuration), value, time));
        }
        Ok(records)
    }

    fn kernel_tuner(&self, document: &Object<'_>) -> serde_json::Result<Vec<Record>> {
        let group = self.group_of(&member(document, "problem_size")?);
        let mut records = Vec::new();
        for raw in member::<Object<'_>>(document, "cache")?.values() {
            let mut entry: Settings = serde_json::from_str(raw.get())?;
            let [value, time] =
                [&*self.objective.field, "time"].map(|name| entry.get(name).and_then(Value::as_f64));
            entry.retain(|name, _| {
                self.problem
                    .tuned
                    .iter()
                    .chain(&self.problem.separate)
                    .any(|own| own.name.eq_ignore_ascii_case(name))
            });
            let mut record = record_of(&entry);
            record.fill_from(&group);
            records.push(self.measured(record, value, time));
        }
        Ok(records)
    }

    fn triton(&self, document: &Object<'_>) -> serde_json::Result<Vec<Record>> {
        #[derive(Deserialize)]
        struct Config {
            kwargs: Settings,
            #[serde(flatten)]
            options: Settings,
        }
        let group = self.group_of(&member(document, "key")?);
        let mut records = Vec::new();
        for (config, times) in member::<Vec<(Config, Value)>>(document, "configs_timings")? {
            let mut record = record_of(&config.kwargs);
            record.fill_from(&record_of(&config.options));
            record.fill_from(&group);
            // The median comes first, and then two percentiles.
            records.push(self.measured(record, None, times.get(0).unwrap_or(&times).as_f64()));
        }
        Ok(records)
    }

    fn vllm(&self, document: &Object<'_>) -> serde_json::Result<Vec<Record>> {
        let column = self.problem.token_column().map_or("M", |column| &self.problem.separate[column].name);
        let mut records = Vec::new();
        for key in document.keys() {
            let Ok(tokens) = key.parse::<u64>() else { continue };
            let mut record = record_of(&member(document, key)?);
            if record.get(column).is_none() {
                record.set_number(column, tokens);
            }
            records.push(record);
        }
        Ok(records)
    }

    fn emitted(&self, document: &Object<'_>) -> serde_json::Result<Vec<Record>> {
        let mut records = Vec::new();
        for winner in member::<Vec<Object<'_>>>(document, "winners")? {
            let mut record = record_of(&member(&winner, "group")?);
            record.fill_from(&record_of(&member(&winner, "configuration")?));
            records.push(record);
        }
        Ok(records)
    }
}
