//! Go's benchmark text. Each result line is a sample.

mod metrics;

use std::collections::BTreeMap;

use records::{Record, Status, field};

use super::units;
use crate::parser::{Format, Found, Parse};
use metrics::Metrics;

pub const FORMAT: Format =
    Format::text::<Parser>("go", &["Benchmark", "\ngoos: ", "\npkg: ", "\nFAIL\t", " better="]);

/// The most settings that are kept. A limit is needed because any line such as `error: x` looks like one.
const MOST_SETTINGS: usize = 64;

#[derive(Default)]
pub struct Parser {
    settings: BTreeMap<String, String>,
    /// A name whose figures have not come yet, because the benchmark printed in between.
    started: Option<String>,
    has_failure: bool,
    metrics: Metrics,
    /// The last result, while a `Unit` line may still add to it.
    held: Option<Found>,
}

impl Parse for Parser {
    fn line(&mut self, line: &str, found: &mut Vec<Found>) -> bool {
        if self.metrics.declare(line.trim_start(), self.held.as_mut().map(|held| &mut held.record)) {
            return true;
        }
        let mut results = Vec::new();
        let is_known = self.read(line, &mut results);
        for result in results {
            found.extend(self.held.replace(result));
        }
        if !self.metrics.awaits_direction() {
            found.extend(self.held.take());
        }
        is_known
    }

    fn finish(&mut self, found: &mut Vec<Found>) {
        found.extend(self.held.take());
        if let Some(name) = self.started.take() {
            found.push(self.named(Found::failure(
                Some(name),
                Status::Incomplete,
                "the log ends without a time",
            )));
        }
    }
}

impl Parser {
    fn read(&mut self, line: &str, found: &mut Vec<Found>) -> bool {
        for (mark, status) in [("--- FAIL: ", Status::Failed), ("--- SKIP: ", Status::Skipped)] {
            if let Some(name) = line.split_once(mark).and_then(|(_, rest)| benchmark_name(rest)) {
                let name = self
                    .started
                    .take()
                    .filter(|started| started.starts_with(name))
                    .unwrap_or_else(|| name.into());
                found.push(self.named(Found::failure(Some(name), status, line)));
                self.has_failure |= status.is_failure();
                return true;
            }
        }
        let name = benchmark_name(line.trim_start());
        let figures = name.map_or(line, |name| &line.trim_start()[name.len()..]);
        if let Some(name) = name.or(self.started.as_deref()).map(str::to_owned)
            && let Some(record) = self.record(figures)
        {
            found.push(self.named(Found::named(name, record)));
            self.started = None;
            return true;
        }
        if let Some(name) = name.filter(|_| figures.contains('\t')) {
            self.started = Some(name.into());
        } else if line.starts_with("FAIL\t")
            && (!std::mem::take(&mut self.has_failure) || self.started.is_some())
        {
            // The package failed with no failed benchmark to explain it: a panic, a timeout or a build failure.
            let name = self.started.take();
            found.push(self.named(Found::failure(name, Status::Failed, &line.replace('\t', " "))));
        } else if self.started.is_none() {
            self.take_setting(line);
        }
        false
    }

    fn take_setting(&mut self, line: &str) {
        let is_key = |key: &str| {
            key.starts_with(char::is_lowercase)
                && !key.contains(|c: char| c.is_whitespace() || c.is_uppercase())
        };
        match line
            .split_once(':')
            .filter(|(key, value)| is_key(key) && (value.is_empty() || value.starts_with([' ', '\t'])))
        {
            Some((key, value)) if value.trim().is_empty() => {
                self.settings.remove(key);
            }
            Some((key, value)) if self.settings.len() < MOST_SETTINGS || self.settings.contains_key(key) => {
                self.settings.insert(key.into(), value.trim().into());
            }
            _ => {}
        }
    }

    /// Adds the package to a benchmark's name. The other settings, such as a commit, may differ between two runs
    /// that are to be compared, and so are options.
    fn named(&self, mut found: Found) -> Found {
        let Some(name) = &mut found.name else { return found };
        if let Some(package) = self.settings.get("pkg") {
            *name = format!("{package}.{name}");
        }
        found.options =
            self.settings.iter().filter(|(key, _)| !["pkg", "cpu"].contains(&key.as_str())).collect();
        found
    }

    /// Reads figures of the form `iterations value unit [value unit]...`.
    fn record(&mut self, figures: &str) -> Option<Record> {
        let mut words = figures.split_whitespace();
        words.next()?.parse::<u64>().ok()?;
        let words: Vec<&str> = words.collect();
        let is_pair = |pair: &[&str]| pair.len() == 2 && pair[0].replace(',', ".").parse::<f64>().is_ok();
        if words.is_empty() || !words.chunks(2).all(is_pair) {
            return None;
        }
        let mut record = Record::default();
        for pair in words.chunks(2) {
            self.metrics.set(&mut record, pair[0], pair[1]);
        }
        units::set_text(&mut record, field::DEVICE_NAME, self.settings.get("cpu").map(String::as_str));
        Some(record)
    }
}

/// The first word, if it is `Benchmark` followed by anything but a lower-case letter.
fn benchmark_name(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("Benchmark")?;
    text.split_whitespace()
        .next()
        .filter(|_| rest.starts_with(|c: char| !c.is_lowercase() && !c.is_whitespace()))
}
