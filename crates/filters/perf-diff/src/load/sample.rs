//! What one record adds to its series: a sample, a failure, or a skip.

use records::{Record, Status, field, number};

use super::places::Places;
use super::series::Series;
use crate::metric::Metric;

/// A series keeps at most this many solver names, which is enough to show that the solver varies.
const MOST_SOLVERS: usize = 8;

/// The trimmed text of a field, unless it is absent or blank.
pub fn text<'a>(record: &'a Record, name: &str) -> Option<&'a str> {
    record.text(name).map(str::trim).filter(|text| !text.is_empty())
}

pub fn add(record: &Record, metric: &Metric, series: &mut Series, places: &mut Places) -> Result<(), String> {
    match (record.status(), metric.of(record)) {
        (Status::Skipped, _) => series.is_skipped = true,
        (Status::Ok, Some(value)) => {
            if series.values.is_empty() {
                series.digits = value.text.trim().into();
            }
            series.values.push(parse(value.text, metric)?);
            let [host, device, name] =
                [field::HOST, field::DEVICE, field::DEVICE_NAME].map(|name| text(record, name));
            series.places.push(places.id(host, device, name));
            add_solver(record, &mut series.solvers);
        }
        (Status::Ok, None) if record.get(field::TIME_MS).is_some() => series.lacks_metric = true,
        // Only the first failure is reported.
        _ if series.failure.is_some() => {}
        (Status::Ok, None) => series.failure = Some(format!("the result is empty: no {}", metric.name)),
        _ => {
            let words: Vec<&str> =
                [field::STATUS, field::ERROR].into_iter().filter_map(|name| text(record, name)).collect();
            series.failure = Some(words.join(": "));
        }
    }
    Ok(())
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
