//! A comparison or a history as rows of text, which the table, Markdown and HTML formats lay out.

use rust_decimal::Decimal;

use super::breakdown::Section;
use super::heading::{self, Fact};
use super::numbers::{self, ABSENT, percent};
use super::titles::Titles;
use super::words;
use crate::metric::Metric;
use crate::model::{Answer, Comparison, Row, SuiteVerdict, Verdict};

/// With more unchanged cases than this, a sheet only counts them.
const MOST_UNCHANGED: usize = 20;

/// None of its text is escaped; that is the job of each format.
pub struct Sheet {
    /// What was compared.
    pub heading: Vec<Fact>,
    /// Whether the gate passes.
    pub passes: bool,
    /// The result in one line, such as `FAILED: 2 regressed, 14 same`.
    pub headline: String,
    /// The metrics, tolerances and mean changes.
    pub details: Vec<String>,
    /// What the user should know of the whole.
    pub warnings: Vec<String>,
    /// The headings between the verdict and the case.
    pub columns: Vec<String>,
    /// The lines of the table, worst first.
    pub lines: Vec<Line>,
    /// What changed in each traced job.
    pub sections: Vec<Section>,
}

/// One line of the table.
pub struct Line {
    /// The index of its row or finding. A suite's line has none.
    pub source: Option<usize>,
    /// The verdict that starts the line.
    pub verdict: Verdict,
    /// One text for each of the sheet's columns.
    pub cells: Vec<String>,
    /// The name of the case.
    pub title: String,
    /// The sentences below the name.
    pub notes: Vec<String>,
}

/// Which lines of a comparison a sheet has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    /// Unchanged cases are left out if they are many, and so are the kernels that are not to blame.
    Short,
    /// Only the kernels that are not to blame are left out.
    Cases,
    /// Nothing is left out.
    All,
}

impl Sheet {
    /// The sections that have a table.
    pub(super) fn tables(&self) -> impl Iterator<Item = &Section> {
        self.sections.iter().filter(|section| !section.lines.is_empty())
    }

    /// The sheet of a comparison, with the lines that `listing` asks for.
    pub fn of_comparison(comparison: &Comparison, listing: Listing) -> Self {
        let Comparison { rows, .. } = comparison;
        let answer = comparison.answer();
        let counted = || rows.iter().filter(|row| row.is_counted());
        let is_unchanged = |row: &Row| {
            row.verdict == Verdict::Same && words::beside_row(row, comparison.metric_of(row)).is_empty()
        };
        let unchanged = counted().filter(|row| is_unchanged(row)).count();
        let hides_unchanged = listing == Listing::Short && unchanged > MOST_UNCHANGED;
        let has_repeats =
            rows.iter().any(|row| row.sides.old.samples.len() > 1 || row.sides.new.samples.len() > 1);

        let mut details = criteria(comparison);
        match &answer {
            Answer::Passed => details.extend(comparison.largest_hidden_change().map(could_hide)),
            Answer::CannotTell(why) => details.push(why.clone()),
            Answer::Failed => {}
        }
        if hides_unchanged {
            details.push(format!("{unchanged} unchanged cases are not listed (--all lists them)"));
        }
        let mut columns = vec!["old".to_owned(), "new".into(), "change".into()];
        if has_repeats {
            columns.extend([format!("{} % interval", 100.0 - 100.0 * comparison.alpha), "samples".into()]);
        }
        let mut lines: Vec<Line> = comparison.deciding_suites().map(suite_line).collect();
        let mut headline = headline(&answer, counted().map(|row| (row.verdict, row.is_waived)));
        for line in &lines {
            headline += &format!("; {} is {}", line.title, line.verdict.name());
        }
        let is_hidden = |row: &Row| !row.is_counted() || (hides_unchanged && is_unchanged(row));
        let listed = rows.iter().enumerate().filter(|(_, row)| listing == Listing::All || !is_hidden(row));
        let titles = Titles::of(listed.clone().map(|(_, row)| row));
        lines.extend(listed.map(|(index, _)| row_line(index, comparison, &titles, has_repeats)));
        Self {
            heading: heading::of_comparison(comparison).into_iter().chain(titles.whole_cases()).collect(),
            passes: answer == Answer::Passed,
            headline,
            details,
            warnings: comparison.warnings.clone(),
            columns,
            lines,
            sections: comparison.breakdowns.iter().map(Section::of).collect(),
        }
    }
}

/// What a pass leaves open, if no case can be worse by more than `percent`.
fn could_hide(percent: f64) -> String {
    match percent {
        f64::INFINITY => {
            "one sample a side shows no noise, so a slowdown of any size could still hide".into()
        }
        ..=0.0 => "the samples leave no room for a slowdown".into(),
        ..0.1 => "only a slowdown of less than 0.1 % could still hide".into(),
        _ => format!("a slowdown of up to {} could still hide", numbers::slowdown(percent)),
    }
}

/// Each metric with its tolerance and its mean change.
fn criteria(comparison: &Comparison) -> Vec<String> {
    let mut details = Vec::new();
    for (index, used) in comparison.metrics.iter().enumerate() {
        details.push(criterion(&used.metric, used.tolerance));
        if let Some(change) = comparison.geometric_mean_change(index) {
            details.push(format!("geometric mean {}", percent(Some(change))));
        }
    }
    details
}

/// A metric with its direction and its tolerance.
pub fn criterion(metric: &Metric, tolerance: Decimal) -> String {
    format!("{}, tolerance {tolerance} %", metric.describe())
}

/// The answer, and the number of each verdict. Each of `verdicts` comes with whether it is waived.
pub fn headline(answer: &Answer, verdicts: impl Iterator<Item = (Verdict, bool)>) -> String {
    let mut verdicts: Vec<(Verdict, bool)> = verdicts.collect();
    verdicts.sort_unstable();
    let mut counts = Vec::new();
    for alike in verdicts.chunk_by(|a, b| a.0.name() == b.0.name()) {
        let count = format!("{} {}", alike.len(), alike[0].0.name());
        match alike.iter().filter(|(verdict, is_waived)| *is_waived && verdict.can_fail()).count() {
            0 => counts.push(count),
            waived => counts.push(format!("{count} ({waived} waived)")),
        }
    }
    format!("{}: {}", answer.name(), counts.join(", "))
}

fn suite_line(suite: &SuiteVerdict) -> Line {
    let interval = numbers::interval(Some(suite.interval));
    Line {
        source: None,
        verdict: suite.verdict,
        cells: vec![ABSENT.into(), ABSENT.into(), percent(Some(suite.change)), interval, ABSENT.into()],
        title: suite.title.clone(),
        notes: vec![format!("{} cases taken together; none is beyond doubt alone", suite.cases)],
    }
}

fn row_line(index: usize, comparison: &Comparison, titles: &Titles<'_>, has_repeats: bool) -> Line {
    let row = &comparison.rows[index];
    let metric = comparison.metric_of(row);
    let mut cells = vec![
        numbers::value(metric, row.sides.old.centre),
        numbers::value(metric, row.sides.new.centre),
        percent(row.change()),
    ];
    if has_repeats {
        cells.extend([numbers::interval(row.interval()), numbers::sample_counts(row)]);
    }
    let mut title = titles.title(row);
    if comparison.metrics.len() > 1 {
        title += &format!(" ({})", metric.name);
    }
    Line { source: Some(index), verdict: row.verdict, cells, title, notes: words::beside_row(row, metric) }
}
