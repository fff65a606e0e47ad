//! What one record adds to its series: a sample, a failure, or a skip.

use std::hash::{DefaultHasher, Hasher};
use std::num::NonZeroU64;

use records::{Record, Status, field, number};

use super::places::Places;
use super::series::{Disturbed, Sample, Series, Source};
use crate::metric::Metric;
use crate::model::{Part, is_work};

/// A series keeps at most this many solver names, which is enough to show that the solver varies.
const MOST_SOLVERS: usize = 8;

/// The trimmed text of a field, unless it is absent or blank.
pub fn text<'a>(record: &'a Record, name: &str) -> Option<&'a str> {
    record.text(name).map(str::trim).filter(|text| !text.is_empty())
}

/// Whether `record` is a good result without the metric at `index`: it has a time, or another of `metrics`.
pub fn lacks_only(record: &Record, index: usize, metrics: &[Metric]) -> bool {
    metrics[index].of(record).is_none()
        && record.status() == Status::Ok
        && (record.get(field::TIME_MS).is_some() || metrics.iter().any(|other| other.of(record).is_some()))
}

/// `file` is the number of the file that holds `record`.
pub fn add(
    record: &Record,
    part: Part<&str>,
    file: usize,
    metric: &Metric,
    series: &mut Series,
    places: &mut Places,
) -> Result<(), String> {
    match (record.status(), metric.of(record)) {
        (Status::Skipped, _) => series.is_skipped = true,
        (Status::Ok, Some(value)) => {
            let [host, device, name] =
                [field::HOST, field::DEVICE, field::DEVICE_NAME].map(|name| text(record, name));
            if let Some(seen) = text(record, field::FOREIGN_CODE) {
                return Err(format!("cannot tell which code was measured: {}", cli::excerpt(seen, 1000)));
            }
            let has_reading = is_work(&part) || part == Part::Job;
            let reading =
                if has_reading { series.readings.get_or_insert_default().read(record, part)? } else { 0 };
            let sample = Sample {
                value: parse(value.text, metric)?,
                place: places.id(host, device, name),
                source: Source { file, run: text(record, field::RUN_ID).map(hash), reading },
            };
            if sample.value == 0.0 && metric.is_duration {
                series.zero_times = series.zero_times.saturating_add(1);
            } else if let Some(cause) = disturbance(record) {
                series.disturbed.push(Disturbed { sample, cause: cause.into() });
            } else {
                if series.values.is_empty() {
                    series.digits = value.text.trim().into();
                }
                series.push(sample);
                add_solver(record, &mut series.solvers);
            }
        }
        (Status::Incomplete, _) if text(record, field::AMBIGUOUS) == Some("true") => {
            series.doubt = Some(text(record, field::ERROR).unwrap_or("two benchmarks have this name").into());
        }
        // Only the first failure is reported.
        _ if series.failure.is_some() => {}
        (Status::Ok, None) => series.failure = Some(format!("the result is empty: no {}", metric.name)),
        _ => {
            let words: Vec<&str> =
                [field::STATUS, field::ERROR].into_iter().filter_map(|name| text(record, name)).collect();
            series.failure = Some(words.join(": "));
            series.has_not_started = text(record, field::NOT_STARTED) == Some("true");
        }
    }
    Ok(())
}

/// Why the sample is in doubt. A table that fills every cell may say `false` or `no` where it is not.
fn disturbance(record: &Record) -> Option<&str> {
    let is_denial = |cause: &str| ["false", "no", "0"].iter().any(|word| cause.eq_ignore_ascii_case(word));
    text(record, field::DISTURBED).filter(|cause| !is_denial(cause))
}

/// Only the runs of one case are ever compared, so 64 bits tell them apart without keeping their text.
fn hash(run_id: &str) -> NonZeroU64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(run_id.as_bytes());
    NonZeroU64::new(hasher.finish()).unwrap_or(NonZeroU64::MIN)
}

fn parse(text: &str, metric: &Metric) -> Result<f64, String> {
    let value = number::to_f64(text).ok_or_else(|| number::complaint(&metric.name, text))?;
    if value < 0.0 {
        return Err(format!("column \"{}\": {text} is negative", metric.name));
    }
    Ok(value)
}

fn add_solver(record: &Record, solvers: &mut Vec<String>) {
    if let Some(solver) = text(record, field::SOLVER_NAME).or_else(|| text(record, field::SOLVER_ID))
        && solvers.len() < MOST_SOLVERS
        && !solvers.iter().any(|known| known == solver)
    {
        solvers.push(solver.into());
    }
}
