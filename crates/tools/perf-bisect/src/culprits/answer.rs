//! The records and the exit status with which a search ends.

use std::io::Write;

use anyhow::{Result, ensure};
use bisect::{Finding, Progress};
use cli::{Exit, ignore_closed_pipe, note};
use records::{Record, field};

use super::range::Range;
use super::track::Track;
use compare::model::{Breakdown, Comparison, Outcome, Part, Row, Verdict};
use compare::report::causes;

/// A record lists at most this many suspects.
const MOST_SUSPECTS: usize = 100;
/// The field that says what the traces show of a culprit.
const CAUSE: &str = "cause";

/// Writes a record for each slowdown that was found. What the search could not tell goes to stderr. `explain` says
/// what differs between the traces of two commits.
pub fn write(
    ends: &Comparison,
    tracks: &[Track<'_>],
    progress: &[Progress],
    explain: impl Fn(&Track<'_>, [usize; 2]) -> Option<Breakdown>,
    range: &Range,
    out: &mut impl Write,
) -> Result<Exit> {
    let mut found = Vec::new();
    let mut doubts = doubts_of_ends(ends);
    for (track, progress) in tracks.iter().zip(progress) {
        for (index, finding) in progress.findings.iter().enumerate() {
            let breakdown = explain(track, finding.between);
            let mut record = record_of(track, finding, breakdown.as_ref(), range);
            if progress.findings.len() > 1 {
                record.set_number("step", index + 1);
                record.set_number("steps", progress.findings.len());
            }
            note!("{}: {}", title(track.row), summary(track, finding, range));
            if let Some(cause) = record.text(CAUSE) {
                note!("{}: {}", title(track.row), cli::printable(cause));
            }
            found.push(record);
        }
        if !progress.is_complete {
            doubts.push(format!("{}: {}", title(track.row), why_incomplete(progress, range)));
        }
    }
    for doubt in &doubts {
        note!("{doubt}");
    }
    // As a gate's verdict does, the answer stands when the reader of a pipe leaves.
    let written = found.iter().try_for_each(|record| records::write_json(out, record.iter()));
    ignore_closed_pipe(written.and_then(|()| out.flush()))?;
    if found.is_empty() {
        note_worst_within_tolerance(ends);
        ensure!(doubts.is_empty(), "cannot tell which commit is to blame");
        note!("no case is worse by more than its tolerance, so there is nothing to find");
    }
    Ok(Exit::bad_if(!found.is_empty()))
}

/// Whoever starts a search has seen a slowdown, and the likeliest reason to find none is the tolerance.
fn note_worst_within_tolerance(ends: &Comparison) {
    let is_surely_worse = |row: &&Row| {
        let sign = ends.metric_of(row).sign();
        row.interval().is_some_and(|interval| interval.iter().all(|end| sign * end > 0.0))
    };
    let passing = ends.rows.iter().filter(|row| row.verdict != Verdict::Regressed && !row.is_waived);
    let passing = passing.filter(|row| row.part != Part::Gpu || !row.is_detail());
    let changes = passing.filter(is_surely_worse).filter_map(|row| Some((row, row.change()?)));
    if let Some((row, change)) = changes.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())) {
        note!("{} changed by {change:+.1} %; to follow that, set --tolerance well below it", title(row));
    }
}

fn record_of(track: &Track<'_>, finding: &Finding, breakdown: Option<&Breakdown>, range: &Range) -> Record {
    let mut record = Record::default();
    record.set_text(field::CASE, &track.row.case);
    if let Some(part) = track.row.part.text() {
        record.set_text(field::PART, &part);
    }
    let [before, after] = finding.between.map(|commit| range.hash(commit));
    record.set_text(field::COMMIT, after);
    record.set_text("previous_commit", before);
    record.set_number("change_pct", format!("{:.2}", percent(track, finding)));
    // Nothing tells the suspects of a range apart, so each has an equal share.
    let count = finding.suspects.len();
    record.set_number("confidence", rounded_down(finding.confidence / count as f64));
    if finding.suspects != finding.between[1..] {
        record.set_number("commits_in_range", count);
        record.set_number("range_confidence", rounded_down(finding.confidence));
        let listed: Vec<&str> =
            finding.suspects.iter().take(MOST_SUSPECTS).map(|&one| range.hash(one)).collect();
        record.set_text("suspects", &listed.join(" "));
    }
    record.set_text("metric", &track.metric.name);
    if let Some(model) = &track.row.device_model {
        record.set_text(field::DEVICE_NAME, model);
    }
    // The greatest loss is first. If that is idle time or a copy, no kernel is to blame.
    let blamed = || breakdown?.items.first()?.kernel.as_deref();
    if let Some(kernel) = track.row.part.kernel().or_else(blamed) {
        record.set_text(field::KERNEL, kernel);
    }
    if let Some(cause) = breakdown.and_then(|breakdown| causes::plain(&breakdown.causes)) {
        record.set_text(CAUSE, &cause);
    }
    record
}

fn percent(track: &Track<'_>, finding: &Finding) -> f64 {
    (100.0 * (track.metric.sign() * finding.change).exp_m1()).min(f64::MAX)
}

fn rounded_down(probability: f64) -> f64 {
    (probability * 1e3).floor() / 1e3
}

fn title(row: &Row) -> String {
    cli::excerpt(&row.title(), 200)
}

fn summary(track: &Track<'_>, finding: &Finding, range: &Range) -> String {
    let [before, after] = finding.between.map(|commit| range.hash(commit));
    let change = percent(track, finding);
    if finding.suspects == finding.between[1..] {
        return format!("{change:+.1} % at {after:.10}");
    }
    let count = finding.suspects.len();
    format!(
        "{change:+.1} % in {before:.10}..{after:.10}, whose {count} suspects were left out or do not all build and run"
    )
}

fn why_incomplete(progress: &Progress, range: &Range) -> String {
    let (Some(&first), Some(&last)) = (progress.suspects.first(), progress.suspects.last()) else {
        return "no further commit explains the difference between the ends, which may be noise".into();
    };
    let what =
        if progress.findings.is_empty() { "no commit stands out" } else { "there may be a further step" };
    format!(
        "{what}; {} commits from {:.10} to {:.10} are still under suspicion",
        progress.suspects.len(),
        range.hash(first),
        range.hash(last)
    )
}

/// What is wrong or open at the ends, other than the regressed rows.
fn doubts_of_ends(ends: &Comparison) -> Vec<String> {
    let mut doubts = Vec::new();
    for row in ends.rows.iter().filter(|row| !row.is_waived && row.verdict != Verdict::Regressed) {
        if row.outcome == Outcome::CannotTell || (row.verdict.is_open() && (row.needs_samples || row.fails()))
        {
            let reason = row.reason().unwrap_or("it needs more samples; raise --max-samples".into());
            doubts.push(format!("{}: it is undecided whether the ends differ: {reason}", title(row)));
        } else if row.fails() {
            doubts.push(format!(
                "{}: the bad commit gives no result, so there is no slowdown to follow",
                title(row)
            ));
        }
    }
    for suite in ends.deciding_suites() {
        let change = suite.change;
        doubts.push(format!(
            "{} changed by {change:+.1} %, but no case on its own; lower --tolerance",
            suite.title
        ));
    }
    doubts
}
