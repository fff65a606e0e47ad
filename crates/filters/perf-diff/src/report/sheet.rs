//! A comparison or a history as rows of text, which the table, Markdown and HTML formats lay out.

use rust_decimal::Decimal;

use super::numbers::{self, ABSENT, percent};
use crate::metric::Metric;
use crate::model::{Comparison, Finding, History, Row, Verdict};

/// With more unchanged cases than this, a sheet only counts them.
const MOST_UNCHANGED: usize = 20;

/// None of its text is escaped; that is the job of each format.
pub struct Sheet {
    /// What was compared.
    pub title: String,
    pub fails: bool,
    /// The result in one line, such as `FAILED: 2 regressed, 14 same`.
    pub outcome: String,
    pub details: Vec<String>,
    pub warnings: Vec<String>,
    /// The headings between the verdict and the case.
    pub columns: Vec<String>,
    pub lines: Vec<Line>,
}

pub struct Line {
    pub verdict: Verdict,
    /// One text for each of the sheet's columns.
    pub cells: Vec<String>,
    pub title: String,
    pub notes: Vec<String>,
}

impl Sheet {
    /// With `lists_all`, there is a line for each row, in order.
    pub fn of_comparison(comparison: &Comparison, lists_all: bool) -> Self {
        let Comparison { rows, metrics, sides, .. } = comparison;
        let is_unchanged = |row: &Row| row.verdict == Verdict::Same && row_notes(row).is_empty();
        let unchanged = rows.iter().filter(|row| is_unchanged(row)).count();
        let hides_unchanged = !lists_all && unchanged > MOST_UNCHANGED;
        let has_repeats = rows.iter().any(|row| row.old.samples.len() > 1 || row.new.samples.len() > 1);

        let mut details = vec![criterion(&metrics[0].metric, metrics[0].tolerance)];
        if let Some(change) = comparison.geometric_mean_change(0) {
            details.push(format!("geometric mean {}", percent(Some(change))));
        }
        if hides_unchanged {
            details.push(format!("{unchanged} unchanged cases are not listed (--all lists them)"));
        }
        let mut columns = vec!["old".to_owned(), "new".into(), "change".into()];
        if has_repeats {
            columns.extend([format!("{} % interval", 100.0 - 100.0 * comparison.alpha), "samples".into()]);
        }
        let listed = rows.iter().filter(|row| !(hides_unchanged && is_unchanged(row)));
        let verdicts: Vec<_> = rows.iter().map(|row| (row.verdict, row.is_waived)).collect();
        Self {
            title: format!("{} against {}", sides[1].label, sides[0].label),
            fails: comparison.fails(),
            outcome: outcome(comparison.fails(), &verdicts),
            details,
            warnings: comparison.warnings.clone(),
            columns,
            lines: listed.map(|row| row_line(row, comparison.metric_of(row), has_repeats)).collect(),
        }
    }

    /// With `lists_all`, there is a line for each finding, in order.
    pub fn of_history(history: &History, lists_all: bool) -> Self {
        let History { commits, findings, .. } = history;
        let listed = if lists_all { findings } else { history.changes() };
        let verdicts: Vec<_> = findings.iter().map(|finding| (finding.verdict, finding.is_waived)).collect();
        Self {
            title: format!("{} to {}", commits[0], commits[commits.len() - 1]),
            fails: history.fails(),
            outcome: outcome(history.fails(), &verdicts),
            details: vec![
                criterion(&history.metric, history.tolerance),
                format!("{} commits", commits.len()),
            ],
            warnings: history.warnings.clone(),
            columns: ["commit", "before", "after", "change"].map(str::to_owned).into(),
            lines: listed.iter().map(|finding| finding_line(finding, history)).collect(),
        }
    }
}

fn criterion(metric: &Metric, tolerance: Decimal) -> String {
    format!("{}, tolerance {tolerance} %", metric.describe())
}

/// Counts `verdicts`, each of which comes with whether it is waived.
fn outcome(fails: bool, verdicts: &[(Verdict, bool)]) -> String {
    let mut counts = Vec::new();
    for wanted in Verdict::ALL {
        let all = verdicts.iter().filter(|(verdict, _)| *verdict == wanted).count();
        let waived = verdicts.iter().filter(|&&(verdict, is_waived)| verdict == wanted && is_waived).count();
        if waived > 0 && wanted.can_fail() {
            counts.push(format!("{all} {} ({waived} waived)", wanted.name()));
        } else if all > 0 {
            counts.push(format!("{all} {}", wanted.name()));
        }
    }
    format!("{}: {}", if fails { "FAILED" } else { "PASSED" }, counts.join(", "))
}

fn row_line(row: &Row, metric: &Metric, has_repeats: bool) -> Line {
    let mut cells = vec![
        numbers::value(metric, row.old.centre),
        numbers::value(metric, row.new.centre),
        percent(row.change()),
    ];
    if has_repeats {
        cells.extend([numbers::interval(row), numbers::sample_counts(row)]);
    }
    Line { verdict: row.verdict, cells, title: row.title(), notes: row_notes(row) }
}

/// What a reader should know of `row` besides its figures.
pub fn row_notes(row: &Row) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(reason) = &row.reason {
        notes.push(reason.clone());
    }
    notes.extend_from_slice(&row.notes);
    if let Some((old, new)) = row.solver_change() {
        notes.push(format!("solver changed from {old} to {new}"));
    }
    if row.old.centre == Some(0.0) && row.new.centre > Some(0.0) {
        notes.push("the baseline is 0".into());
    }
    if row.is_waived {
        notes.push("waived".into());
    }
    notes
}

fn finding_line(finding: &Finding, history: &History) -> Line {
    let cells = vec![
        history.commit_of(finding).unwrap_or(ABSENT).into(),
        numbers::value(&history.metric, finding.step.map(|step| step.before)),
        numbers::value(&history.metric, finding.step.map(|step| step.after)),
        percent(finding.change()),
    ];
    Line { verdict: finding.verdict, cells, title: finding.title(), notes: finding_notes(finding) }
}

fn finding_notes(finding: &Finding) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(reason) = &finding.reason {
        notes.push(reason.clone());
    }
    if finding.verdict == Verdict::Undecided {
        notes.push("only the newest commit shows it".into());
    }
    if finding.is_undone() {
        notes.push("undone later".into());
    }
    if finding.is_retired {
        notes.push("retired".into());
    }
    if finding.is_waived {
        notes.push("waived".into());
    }
    notes
}
