//! Puts notes and remarks into sentences.

use super::numbers;
use crate::metric::Metric;
use crate::model::{Geometries, Note, Remark, Row, Side, Sides};

/// A note lists at most this many values of a side.
const MOST_LISTED: usize = 4;
/// A remark spells out at most this many geometries a side.
const MOST_GEOMETRIES: usize = 2;
/// A remark names at most this many of the kernels that were replaced.
const MOST_REPLACED: usize = 3;

/// All that a report for people says of `row` besides its figures.
pub fn beside_row(row: &Row, metric: &Metric) -> Vec<String> {
    let mut sentences: Vec<String> = row.reason().into_iter().chain(notes(row, metric)).collect();
    if let Some((old, new)) = row.solver_change() {
        sentences.push(format!("solver changed from {old} to {new}"));
    }
    if row.sides.old.centre == Some(0.0) && row.sides.new.centre > Some(0.0) {
        sentences.push("the baseline is 0".into());
    }
    if row.verdict.is_slight() {
        sentences.push("beyond the noise, but within the tolerance".into());
    }
    if row.is_waived {
        sentences.push("waived".into());
    }
    sentences
}

/// A sentence for each note of `row`.
pub fn notes(row: &Row, metric: &Metric) -> Vec<String> {
    let sentence = |note: &Note| match note {
        Note::ByTotals => "it is launched another number of times, so these are totals".into(),
        Note::NoTimeline => "OLD has no time stamps, so idle time and copies were not judged".into(),
        Note::ByMeanLaunch => {
            "launch counts vary from run to run, so each kernel's mean launch is taken equally often".into()
        }
        Note::LimitedByHost { idle_share } => format!(
            "the GPU is idle for {:.0} % of this job, so only a slowdown beyond {} is excluded; its busy time is \
             held to the tolerance",
            100.0 * idle_share,
            numbers::slowdown(row.interval().map_or(0.0, |[_, high]| high))
        ),
        Note::ModelOfOneSide { model, side } => {
            format!("the samples on {model} are set aside, since only {} has any", side.in_capitals())
        }
        Note::Disturbed { side, count, all, causes } => {
            let (side, causes) = (side.in_capitals(), cli::excerpt(&causes.join("; "), 200));
            format!("set aside as disturbed: {count} of {all} samples in {side} ({causes})")
        }
        Note::ZeroTimes { side, count } => {
            format!("set aside for a time of 0: {count} in {}", side.in_capitals())
        }
        Note::WorstRepetitions(values) => {
            format!("set aside as the worst repetition of a process: {}", listing(values, metric))
        }
        Note::SlowTail { slow_samples, factor } => {
            let Sides { old, new } =
                Sides::from_fn(|side| format!("{} of {}", slow_samples[side], row.sides[side].samples.len()));
            format!(
                "slow tail: {new} samples in NEW are about {factor:.2} times as bad as usual, against {old} in OLD"
            )
        }
        Note::Outliers(values) => format!("set aside as outliers: {}", listing(values, metric)),
        Note::Advice(advice) => advice.to_string(),
    };
    row.notes.iter().map(sentence).collect()
}

/// The values of each side that has some, as in `2 ms in OLD and 3 ms, 4 ms in NEW`.
fn listing(values: &Sides<Vec<f64>>, metric: &Metric) -> String {
    let mut sides = Vec::new();
    for side in Side::BOTH.into_iter().filter(|&side| !values[side].is_empty()) {
        let shown = cli::first_few(values[side].iter().map(|&value| metric.show(value)), MOST_LISTED);
        sides.push(format!("{shown} in {}", side.in_capitals()));
    }
    sides.join(" and ")
}

/// What happened to a kernel.
pub fn remark(remark: &Remark) -> String {
    match remark {
        Remark::New => "new".into(),
        Remark::Gone => "gone".into(),
        Remark::Replaces(names) => format!("in place of {}", cli::first_few(names, MOST_REPLACED)),
        Remark::Launches(Sides { old, new }) => {
            format!("launched {} often: {old} to {new} times", if new > old { "more" } else { "less" })
        }
        Remark::Geometries(own) => {
            let Sides { old, new } = own.as_ref().map(geometries);
            match (old.is_empty(), new.is_empty()) {
                (true, _) => format!("also with geometry {new}"),
                (_, true) => format!("no longer with geometry {old}"),
                _ => format!("another geometry: {old} to {new}"),
            }
        }
    }
}

/// A list of geometries, such as `(6x1x1, 128x1x1) and (8x1x1, 128x1x1)`.
pub fn geometries(all: &Geometries) -> String {
    let spelt = all.iter().map(|one| one.as_ref().map_or("(?)".into(), |one| format!("({one})")));
    if all.len() > MOST_GEOMETRIES { cli::first_few(spelt, 1) } else { Vec::from_iter(spelt).join(" and ") }
}
