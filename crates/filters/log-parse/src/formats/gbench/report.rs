//! Tells the repetitions in one run of a program from the aggregates that summarise them.

use std::collections::HashMap;

use records::Record;

use super::entry::{Entry, Kind};
use crate::identity::Namesakes;
use crate::parser::Found;

/// The aggregates that a name's ending can stand for.
const AGGREGATES: [&str; 6] = ["mean", "median", "stddev", "cv", "BigO", "RMS"];

/// The entries of one run of a program.
#[derive(Default)]
pub struct Report {
    pub program: Option<String>,
    /// The number of this run in the log.
    pub process: usize,
    namesakes: Namesakes,
    /// How often each name's aggregates have been followed by that name again.
    generations: HashMap<String, usize>,
    current: Benchmark,
    /// A benchmark's mean or median, which is its sample if the report has none of its repetitions.
    fallback: Option<Found>,
}

/// The benchmark that the last entries belong to.
#[derive(Default)]
struct Benchmark {
    name: String,
    repetitions: usize,
    has_aggregates: bool,
}

impl Report {
    pub fn add(&mut self, mut entry: Entry, found: &mut Vec<Found>) {
        let aggregate = self.aggregate(&entry);
        if let Some(suffix) = &aggregate {
            let base = entry.name.strip_suffix(&format!("_{suffix}")).unwrap_or(&entry.name);
            entry.name = base.into();
        }
        let Benchmark { name, has_aggregates, .. } = &self.current;
        if *name != entry.name
            || (*has_aggregates && aggregate.as_ref().is_none_or(|suffix| suffix == "mean"))
        {
            *self.generations.entry(name.clone()).or_default() += usize::from(*has_aggregates);
            self.finish(found);
            self.current = Benchmark { name: entry.name.clone(), ..Benchmark::default() };
        }
        let generation = || self.generations.get(&entry.name).copied().unwrap_or(0).to_string();
        let place = entry.place.unwrap_or_else(generation);
        match aggregate.as_deref() {
            None => {
                self.current.repetitions += 1;
                found.push(self.named(&entry.name, place, entry.record));
            }
            Some(suffix @ ("mean" | "median")) if self.current.repetitions == 0 => {
                entry.record.set_text("aggregate", suffix);
                self.fallback = Some(self.named(&entry.name, place, entry.record));
            }
            Some(_) => {}
        }
        self.current.has_aggregates |= aggregate.is_some();
    }

    fn named(&mut self, name: &str, place: String, record: Record) -> Found {
        let found = Found { process: Some(self.process), ..Found::named(name, record) };
        self.namesakes.check(
            found.of_program(self.program.as_deref()),
            place,
            "give one of them another name",
        )
    }

    /// Without `run_type`, `row_mean` is an aggregate of `row`, or a benchmark of its own. Aggregates follow two
    /// repetitions or more; or, where only they are reported, `_mean` is followed by `_median`.
    fn aggregate(&self, entry: &Entry) -> Option<String> {
        match &entry.kind {
            Kind::Repetition => None,
            Kind::Aggregate(suffix) => Some(suffix.clone()),
            Kind::Unknown => {
                let Benchmark { name: current, repetitions, has_aggregates } = &self.current;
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

    pub fn finish(&mut self, found: &mut Vec<Found>) {
        found.extend(self.fallback.take());
    }
}
