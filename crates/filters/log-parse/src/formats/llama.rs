//! llama-bench's Markdown, CSV and JSON.
//!
//! A result is known by its test and its model. The other columns are options, so the same test under two builds, or
//! under two sets of flags, is one benchmark.

use std::collections::{BTreeMap, HashMap};

use records::{Record, Settings, Status, field, number};
use serde_json::Value;

use super::printed::{self, Printed};
use super::table::Header;
use super::units;
use crate::identity::Namesakes;
use crate::json::is_cut;
use crate::parser::{Format, Found, Parse};
use crate::text::{file_name, items, text};

pub const FORMAT: Format = Format::json::<Parser>("llama-bench", &["t/s |", "avg_ts"], &["avg_ts"]);

const RATE: &str = "tokens_per_second";
/// These keys say what was measured, where, or what came of it. Every other one is an option.
const NOT_OPTIONS: &str = "model model_type test t/s n_prompt n_gen n_depth test_time avg_ns stddev_ns avg_ts stddev_ts \
    samples_ns samples_ts model_size model_n_params build_commit build_number cpu_info gpu_info main_gpu mg";

type Cells = BTreeMap<String, String>;

#[derive(Default)]
pub struct Parser {
    markdown: Option<Printed>,
    /// The rows of the Markdown table, which leaves out the model's file.
    rows: Namesakes,
    csv: Option<Header>,
    /// The samples of each test. They wait for the end of the log, so that namesakes are named alike.
    tests: Vec<Vec<Found>>,
}

impl Parse for Parser {
    fn line(&mut self, line: &str, found: &mut Vec<Found>) -> bool {
        if printed::barred(line).is_some() || printed::is_ellipsis(line) {
            return self.markdown_line(line, found);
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
        // A test that comes again is the next run's.
        let mut runs: HashMap<_, usize> = HashMap::new();
        for samples in self.tests.drain(..) {
            let first = &samples[0];
            let run =
                runs.entry((first.name.clone(), first.settings.clone(), first.options.clone())).or_default();
            *run += 1;
            found.extend(samples.into_iter().map(|sample| Found { process: Some(*run), ..sample }));
        }
    }
}

impl Parser {
    fn markdown_line(&mut self, line: &str, found: &mut Vec<Found>) -> bool {
        if let Some(header) = Printed::header(line, &["test", "t/s"]) {
            (self.markdown, self.rows) = (Some(header), Namesakes::default());
            return true;
        }
        let Some(header) = &self.markdown else { return false };
        if printed::is_ellipsis(line) {
            found.push(Found::failure(None, Status::Incomplete, "a table is shortened with \"...\""));
            return true;
        }
        let Some(row) = header.row(line) else { return false };
        // A line with bars and no number is the header of another table.
        if !line.contains(|letter: char| letter.is_ascii_digit()) {
            self.markdown = None;
            return false;
        }
        if let Some(failure) = row.damage() {
            found.push(failure);
            return true;
        }
        let cells: Cells = row.iter().map(|(name, cell)| (name.to_lowercase(), cell.into())).collect();
        // Older releases write `pp 512`.
        let name = cells["test"].replace("pp ", "pp").replace("tg ", "tg");
        let counts = name.split('@').next().unwrap_or_default().split('+');
        let tokens: Option<f64> = counts.map(|count| number::to_f64(count.trim().get(2..)?)).sum();
        let rate = cells["t/s"].split_whitespace().next().unwrap_or_default();
        let nanoseconds =
            tokens.zip(number::to_f64(rate)).map_or(f64::NAN, |(tokens, rate)| (1e9 * tokens / rate).round());
        let one = sample(&name, &nanoseconds.to_string(), rate, &cells);
        let place = self.tests.len();
        self.tests.push(vec![self.rows.check(
            one,
            place,
            "give llama-bench -o jsonl, which names the model's file",
        )]);
        true
    }
}

/// The samples of a test, from the fields of a CSV row or JSON object. Only the `document` has the repetitions.
fn from_fields(cells: Cells, document: &Value) -> Vec<Found> {
    let cell = |name: &str| cells.get(name).map_or("0", String::as_str);
    let counts = [("pp", cell("n_prompt")), ("tg", cell("n_gen"))];
    let stages: Vec<String> = counts
        .iter()
        .filter(|(_, count)| *count != "0")
        .map(|(stage, count)| format!("{stage}{count}"))
        .collect();
    let depth = if cell("n_depth") == "0" { String::new() } else { format!(" @ d{}", cell("n_depth")) };
    let repetitions = items(&document["samples_ns"]).zip(items(&document["samples_ts"]));
    let name = stages.join("+") + &depth;
    let mut samples: Vec<Found> =
        repetitions.map(|(time, rate)| sample(&name, &text(time), &text(rate), &cells)).collect();
    if samples.is_empty() {
        samples.push(sample(&name, cell("avg_ns"), cell("avg_ts"), &cells));
    }
    samples
}

fn options(cells: &Cells) -> Settings {
    let mut options = Settings::default();
    for (key, cell) in cells.iter().filter(|(key, _)| !NOT_OPTIONS.split(' ').any(|other| other == *key)) {
        match key.as_str() {
            "model_filename" => options.set(key, &file_name(cell).unwrap_or_default()),
            "dev" | "devices" => options.set(key, &cell.replace(|letter: char| letter.is_ascii_digit(), "")),
            _ => options.set(key, cell),
        }
    }
    options
}

fn sample(name: &str, nanoseconds: &str, rate: &str, cells: &Cells) -> Found {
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
    let settings = record.text("model").map(|model| ("model", model)).into_iter().collect();
    Found { settings, options: options(cells), ..Found::named(name, record) }
}
