//! Google Benchmark's JSON, console and CSV. Each becomes [`Entry`]s, of which the repetitions are samples.

mod console;
mod structured;

use std::collections::HashMap;

use records::{Record, field};
use serde_json::Value;

use super::names::Names;
use super::table::Header;
use super::{Found, Parse, file_name, items, units};
use crate::documents::is_cut;

/// The aggregates that a name's ending can stand for.
const AGGREGATES: [&str; 6] = ["mean", "median", "stddev", "cv", "BigO", "RMS"];

/// One row of a report.
#[derive(Default)]
struct Entry {
    name: String,
    kind: Kind,
    /// Its place among the registered benchmarks, which only newer JSON has.
    place: Option<String>,
    record: Record,
}

#[derive(Default)]
enum Kind {
    /// Only the name can tell.
    #[default]
    Unknown,
    Repetition,
    Aggregate(String),
}

/// The entries of one run of a program.
#[derive(Default)]
struct Report {
    program: Option<String>,
    names: Names,
    /// How often each name's aggregates have been followed by that name again.
    generations: HashMap<String, usize>,
    /// The benchmark of the last entries, how many were repetitions, and whether aggregates have come.
    current: (String, usize, bool),
    /// A benchmark's mean or median while it has no repetition to show.
    stand_in: Option<Found>,
}

impl Report {
    fn add(&mut self, mut entry: Entry, found: &mut Vec<Found>) {
        let aggregate = self.aggregate(&entry);
        if let Some(suffix) = &aggregate {
            let base = entry.name.strip_suffix(&format!("_{suffix}")).unwrap_or(&entry.name);
            entry.name = base.into();
        }
        let (name, _, has_aggregates) = &self.current;
        if *name != entry.name
            || (*has_aggregates && aggregate.as_ref().is_none_or(|suffix| suffix == "mean"))
        {
            *self.generations.entry(name.clone()).or_default() += usize::from(*has_aggregates);
            self.finish(found);
            self.current = (entry.name.clone(), 0, false);
        }
        let generation = || self.generations.get(&entry.name).copied().unwrap_or(0).to_string();
        let identity = entry.place.unwrap_or_else(generation);
        match aggregate.as_deref() {
            None => {
                self.current.1 += 1;
                found.push(self.named(&entry.name, identity, entry.record));
            }
            Some(suffix @ ("mean" | "median")) if self.current.1 == 0 => {
                entry.record.set_text("aggregate", suffix);
                self.stand_in = Some(self.named(&entry.name, identity, entry.record));
            }
            Some(_) => {}
        }
        self.current.2 |= aggregate.is_some();
    }

    fn named(&mut self, name: &str, identity: String, record: Record) -> Found {
        Found { program: self.program.clone(), ..Found::named(self.names.of(name, identity), record) }
    }

    /// Without `run_type`, `row_mean` is an aggregate of `row`, or a benchmark of its own. Aggregates follow two
    /// repetitions or more; or, where only they are reported, `_mean` is followed by `_median`.
    fn aggregate(&self, entry: &Entry) -> Option<String> {
        match &entry.kind {
            Kind::Repetition => None,
            Kind::Aggregate(suffix) => Some(suffix.clone()),
            Kind::Unknown => {
                let (current, repetitions, has_aggregates) = &self.current;
                let (base, suffix) = entry.name.rsplit_once('_')?;
                let is_own = base == current;
                let is_known = AGGREGATES.contains(&suffix);
                let is_aggregate = match suffix {
                    "BigO" | "RMS" => true,
                    _ if is_own => {
                        (is_known && *repetitions > 1)
                            || (*has_aggregates && (is_known || entry.is_counted(*repetitions)))
                    }
                    _ => false,
                };
                is_aggregate.then(|| suffix.into())
            }
        }
    }

    fn finish(&mut self, found: &mut Vec<Found>) {
        found.extend(self.stand_in.take());
    }
}

impl Entry {
    /// Whether its iterations are the number of repetitions, as an aggregate's are.
    fn is_counted(&self, repetitions: usize) -> bool {
        self.record.text("iterations") == Some(&repetitions.to_string())
    }
}

#[derive(Default)]
pub struct Parser {
    report: Report,
    /// An entry that ends in `_mean`, until the next shows what it is.
    doubtful: Option<Entry>,
    console: console::Console,
    csv: Option<Header>,
    /// The last path after `Running `, which is the program if the rest of a preamble follows.
    running: Option<String>,
    program: Option<String>,
}

impl Parser {
    fn add(&mut self, entry: Entry, found: &mut Vec<Found>) {
        self.report.program.clone_from(&self.program);
        if let Some(mut mean) = self.doubtful.take() {
            let base = |entry: &Entry, suffix: &str| entry.name.strip_suffix(suffix).map(str::to_owned);
            if ["_median", "_stddev"].iter().any(|suffix| base(&entry, suffix) == base(&mean, "_mean")) {
                mean.kind = Kind::Aggregate("mean".into());
            }
            self.report.add(mean, found);
        }
        if matches!(entry.kind, Kind::Unknown) && entry.name.ends_with("_mean") {
            self.doubtful = Some(entry);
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
        if let Some(path) = line.strip_prefix("Running ") {
            self.running = file_name(path);
        } else if line.starts_with("Run on (") {
            self.program = self.running.take();
        }
        // An error message can run over several lines, of which the first will do.
        let row = self
            .csv
            .as_ref()
            .and_then(|header| header.row(line).or_else(|| header.row(&format!("{line}\""))));
        let entry = row.and_then(|row| structured::from_csv(&row)).or_else(|| self.console.entry(line));
        entry.map(|entry| self.add(entry, found)).is_some()
    }

    fn document(&mut self, document: &Value, found: &mut Vec<Found>) {
        let (context, entries) = (&document["context"], items(&document["benchmarks"]));
        let is_entry = |entry: &&Value| {
            ["real_time", "run_type", "error_occurred"].iter().any(|key| entry.get(key).is_some())
        };
        if context["num_cpus"].is_null() && entries.clone().filter(is_entry).count() == 0 {
            return;
        }
        self.finish(found);
        self.program = context["executable"].as_str().and_then(file_name);
        let first = found.len();
        entries
            .filter(is_entry)
            .filter(|entry| !is_cut(entry))
            .for_each(|entry| self.add(structured::from_json(entry), found));
        self.finish(found);
        for one in &mut found[first..] {
            units::set_text(&mut one.record, field::HOST, context["host_name"].as_str());
            units::set_text(&mut one.record, field::DEVICE_NAME, context["hdp_name"].as_str());
            if let Some(arch) = context["hdp_gcn_arch_name"].as_str() {
                one.record.set_text(field::ARCH, arch);
                units::set_text(&mut one.record, field::RUN_SIZE, context["size"].as_str());
            }
        }
        found.extend(is_cut(document).then(Found::cut_off));
    }

    fn finish(&mut self, found: &mut Vec<Found>) {
        self.doubtful.take().into_iter().for_each(|entry| self.report.add(entry, found));
        std::mem::take(&mut self.report).finish(found);
    }
}
