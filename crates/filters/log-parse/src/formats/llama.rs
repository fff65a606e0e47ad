//! llama-bench's Markdown, CSV and JSON.
//!
//! A result is named by its test and by the settings that vary within the log. So the same test under two
//! builds, or under two sets of flags, is one part.

use std::collections::BTreeMap;

use records::{Record, field, number};
use serde_json::Value;

use super::table::Header;
use super::units;
use crate::json::is_cut;
use crate::parser::{Format, Found, Parse};
use crate::text::{items, text};

pub const FORMAT: Format = Format::json::<Parser>("llama-bench", &["avg_ts"]);

const RATE: &str = "tokens_per_second";
/// These keys say what was measured or what came of it. Every other one is a setting.
const NOT_SETTINGS: &str = "test t/s size params n_prompt n_gen n_depth test_time avg_ns stddev_ns avg_ts stddev_ts \
    samples_ns samples_ts model_size model_n_params build_commit build_number";
/// These settings tell tests of one name apart in separate logs.
const IDENTITY: [&str; 6] = ["model", "model_type", "threads", "n_threads", "ngl", "n_gpu_layers"];

type Cells = BTreeMap<String, String>;

#[derive(Default)]
pub struct Parser {
    markdown: Vec<String>,
    csv: Option<Header>,
    tests: Vec<Test>,
}

struct Test {
    name: String,
    cells: Cells,
    samples: Vec<Record>,
}

impl Parse for Parser {
    fn line(&mut self, line: &str, found: &mut Vec<Found>) -> bool {
        if line.starts_with('|') {
            return self.markdown_line(line);
        }
        if let Some(header) = Header::parse(line, &["avg_ts", "avg_ns", "n_prompt"]) {
            self.csv = Some(header);
            return true;
        }
        let Some(row) = self.csv.as_ref().and_then(|header| header.row(line)) else { return false };
        match row.damage() {
            Some(failure) => found.push(failure),
            None => {
                let cells = row.iter().map(|(name, cell)| (name.to_lowercase(), cell.to_owned())).collect();
                self.tests.push(from_fields(cells, &Value::Null));
            }
        }
        true
    }

    fn document(&mut self, document: &Value, found: &mut Vec<Found>) {
        let Some(fields) = document.as_object().filter(|fields| fields.contains_key("model_n_params")) else {
            return;
        };
        if is_cut(document) {
            return found.push(Found::cut_off());
        }
        self.tests.push(from_fields(
            fields.iter().map(|(key, value)| (key.clone(), text(value))).collect(),
            document,
        ));
    }

    fn finish(&mut self, found: &mut Vec<Found>) {
        let Some(first) = self.tests.first() else { return };
        let is_setting = |key: &&String| !NOT_SETTINGS.split(' ').any(|other| other == *key);
        let varies = |key: &&String| {
            self.tests.iter().any(|test| test.cells.get(*key).is_some_and(|cell| *cell != first.cells[*key]))
        };
        let varying: Vec<&String> = first.cells.keys().filter(is_setting).filter(varies).collect();
        // A test that comes again is the next run's.
        let mut runs: BTreeMap<String, usize> = BTreeMap::new();
        for test in &self.tests {
            let settings = varying.iter().filter_map(|&key| Some(format!(" {key}={}", test.cells.get(key)?)));
            let name = test.name.clone() + &settings.collect::<String>();
            let identity =
                IDENTITY.iter().filter_map(|&key| test.cells.get(key)).cloned().collect::<Vec<_>>().join(" ");
            let run = runs.entry(name.clone()).or_default();
            *run += 1;
            for record in &test.samples {
                let named = Found::named(&name, record.clone());
                found.push(Found { identity: Some(identity.clone()), process: Some(*run), ..named });
            }
        }
    }
}

impl Parser {
    fn markdown_line(&mut self, line: &str) -> bool {
        let cells: Vec<String> =
            line.trim().trim_matches('|').split('|').map(|cell| cell.trim().into()).collect();
        if cells.ends_with(&["test".into(), "t/s".into()]) {
            self.markdown = cells;
            return true;
        }
        if cells.len() != self.markdown.len() {
            return false;
        }
        let cells: Cells = self.markdown.iter().cloned().zip(cells).collect();
        // Older releases write `pp 512`.
        let name = cells["test"].replace("pp ", "pp").replace("tg ", "tg");
        let counts = name.split('@').next().unwrap_or_default().split('+');
        let tokens: Option<f64> = counts.map(|count| number::to_f64(count.trim().get(2..)?)).sum();
        let rate = cells["t/s"].split_whitespace().next().unwrap_or_default();
        if let Some(tokens) = tokens.filter(|_| !name.starts_with('-')) {
            let nanoseconds = number::to_f64(rate).map_or(f64::NAN, |rate| (1e9 * tokens / rate).round());
            let samples = vec![sample(&nanoseconds.to_string(), rate, &cells)];
            self.tests.push(Test { name, cells, samples });
        }
        true
    }
}

/// A test from the fields of a CSV row or JSON object. Only the `document` has the repetitions.
fn from_fields(cells: Cells, document: &Value) -> Test {
    let cell = |name: &str| cells.get(name).map_or("0", String::as_str);
    let counts = [("pp", cell("n_prompt")), ("tg", cell("n_gen"))];
    let stages: Vec<String> = counts
        .iter()
        .filter(|(_, count)| *count != "0")
        .map(|(stage, count)| format!("{stage}{count}"))
        .collect();
    let depth = if cell("n_depth") == "0" { String::new() } else { format!(" @ d{}", cell("n_depth")) };
    let repetitions = items(&document["samples_ns"]).zip(items(&document["samples_ts"]));
    let mut samples: Vec<Record> =
        repetitions.map(|(time, rate)| sample(&text(time), &text(rate), &cells)).collect();
    if samples.is_empty() {
        samples.push(sample(cell("avg_ns"), cell("avg_ts"), &cells));
    }
    Test { name: stages.join("+") + &depth, cells, samples }
}

fn sample(nanoseconds: &str, rate: &str, cells: &Cells) -> Record {
    let mut record = Record::default();
    units::set_time(&mut record, field::TIME_MS, nanoseconds, "ns");
    record.set_number(RATE, rate);
    for (name, key) in [
        (field::COMMIT, "build_commit"),
        (field::DEVICE_NAME, "gpu_info"),
        ("model", "model_type"),
        ("model", "model"),
    ] {
        units::set_text(&mut record, name, cells.get(key).map(String::as_str));
    }
    record
}
