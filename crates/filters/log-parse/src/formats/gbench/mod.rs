//! Google Benchmark's JSON, console and CSV. Each becomes [`Entry`]s, of which the repetitions are samples.

mod console;
mod entry;
mod report;
mod structured;

use records::field;
use serde_json::Value;

use super::table::Header;
use super::units;
use crate::json::{Benchmarks, is_cut};
use crate::parser::{Format, Found, Parse};
use crate::text::file_name;
use entry::{Entry, Kind};
use report::Report;

pub const FORMAT: Format = Format::json::<Parser>(
    "gbench",
    &["Run on (", "real_time", " ns ", " us ", " ms ", " s ", " ERROR OCCURRED: '", " SKIPPED: '"],
    &["context", "benchmarks"],
);

#[derive(Default)]
pub struct Parser {
    report: Report,
    /// An entry that ends in `_mean`, until the next entry shows whether it is an aggregate.
    possible_mean: Option<Entry>,
    console: console::Console,
    csv: Option<Header>,
    /// The last path after `Running `, which is the program if the rest of a preamble follows.
    running: Option<String>,
    program: Option<String>,
}

impl Parser {
    fn add(&mut self, entry: Entry, found: &mut Vec<Found>) {
        self.report.program.clone_from(&self.program);
        if let Some(mut mean) = self.possible_mean.take() {
            let base = |entry: &Entry, suffix: &str| entry.name.strip_suffix(suffix).map(str::to_owned);
            if ["_median", "_stddev"].iter().any(|suffix| base(&entry, suffix) == base(&mean, "_mean")) {
                mean.kind = Kind::Aggregate("mean".into());
            }
            self.report.add(mean, found);
        }
        if matches!(entry.kind, Kind::Unknown) && entry.name.ends_with("_mean") {
            self.possible_mean = Some(entry);
        } else {
            self.report.add(entry, found);
        }
    }
}

impl Parse for Parser {
    fn line(&mut self, line: &str, found: &mut Vec<Found>) -> bool {
        if let Some(header) = Header::parse(line, &["real_time", "cpu_time", "time_unit", "name"]) {
            self.finish(found);
            self.csv = Some(header);
            return true;
        }
        if self.console.is_new_run(line) {
            self.finish(found);
        }
        if let Some(path) = line.trim_start().strip_prefix("Running ") {
            self.running = file_name(path);
        } else if line.trim_start().starts_with("Run on (") {
            self.program = self.running.take();
        }
        // An error message can run over several lines, of which the first will do.
        let row = self
            .csv
            .as_ref()
            .and_then(|header| header.row(line).or_else(|| header.row(&format!("{line}\""))));
        let entry = row.and_then(|row| structured::from_csv(&row)).or_else(|| self.console.entry(line));
        let Some(entry) = entry else { return false };
        self.add(entry, found);
        true
    }

    fn benchmarks(&mut self, document: &Value, entries: &mut Benchmarks, found: &mut Vec<Found>) {
        let context = &document["context"];
        let is_entry = |entry: &Value| {
            ["real_time", "run_type", "error_occurred"].iter().any(|key| entry.get(key).is_some())
        };
        if context["num_cpus"].is_null() && !entries.iter().any(|entry| is_entry(&entry)) {
            return;
        }
        self.finish(found);
        self.program = context["executable"].as_str().and_then(file_name);
        let first = found.len();
        let mut is_whole = !is_cut(document);
        for entry in entries.iter() {
            is_whole &= !is_cut(&entry);
            if is_entry(&entry) && !is_cut(&entry) {
                self.add(structured::from_json(&entry), found);
            }
        }
        self.finish(found);
        for one in &mut found[first..] {
            units::set_text(&mut one.record, field::HOST, context["host_name"].as_str());
            units::set_text(&mut one.record, field::DEVICE_NAME, context["hdp_name"].as_str());
            if let Some(arch) = context["hdp_gcn_arch_name"].as_str() {
                one.record.set_text(field::ARCH, arch);
                // rocPRIM 6.4 calls the size `bytes`.
                units::set_text(
                    &mut one.record,
                    field::RUN_SIZE,
                    context["size"].as_str().or(context["bytes"].as_str()),
                );
            }
        }
        if !is_whole {
            found.push(Found::cut_off());
        }
    }

    fn finish(&mut self, found: &mut Vec<Found>) {
        if let Some(entry) = self.possible_mean.take() {
            self.report.add(entry, found);
        }
        let mut next = Report::default();
        next.process = self.report.process + 1;
        std::mem::replace(&mut self.report, next).finish(found);
    }
}
