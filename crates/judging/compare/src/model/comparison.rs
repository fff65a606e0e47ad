//! The result of comparing two sides.

use rust_decimal::Decimal;

use super::answer::{Answer, unsettled};
use super::breakdown::Breakdown;
use super::case::title_on;
use super::provenance::Provenance;
use super::row::{Basis, Row};
use super::side::{Side, Sides};
use super::verdict::{Outcome, Verdict};
use crate::metric::Metric;

/// All that was found about two sides.
pub struct Comparison {
    /// What each side measured.
    pub sides: Sides<Provenance>,
    /// The shell command that repeats the run, if the program that compares has also measured.
    pub command: Option<String>,
    /// The metrics in the order of the command line. There is at least one.
    pub metrics: Vec<MetricUsed>,
    /// The suite's false-alarm rate. Each row's interval is at 1 - alpha.
    pub alpha: f64,
    /// The rows, worst first.
    pub rows: Vec<Row>,
    /// The verdicts on all cases together: at most one for each metric and device model.
    pub suites: Vec<SuiteVerdict>,
    /// What changed in each traced job in which something did.
    pub breakdowns: Vec<Breakdown>,
    /// What the user should know of the comparison as a whole.
    pub warnings: Vec<String>,
}

impl Comparison {
    /// Names a side in reports, in place of its path.
    pub fn set_label(&mut self, side: Side, label: String) {
        self.sides[side].label = label;
    }

    /// The gate's answer. A failure stands even if another case cannot be told.
    pub fn answer(&self) -> Answer {
        if self.rows.iter().any(Row::fails) || self.suites.iter().any(|suite| suite.outcome == Outcome::Fails)
        {
            return Answer::Failed;
        }
        let untold: Vec<&Row> = self.rows.iter().filter(|row| row.outcome == Outcome::CannotTell).collect();
        let Some(first) = untold.first() else {
            return self.deciding_suites().next().map_or(Answer::Passed, |suite| {
                Answer::CannotTell(format!("{}: {}", suite.title, unsettled(None)))
            });
        };
        let titles = cli::first_few(untold.iter().map(|row| cli::excerpt(&row.title(), 200)), 1);
        let why = first.reason().unwrap_or_else(|| unsettled(first.advice()));
        Answer::CannotTell(format!("{titles}: {why}"))
    }

    /// The largest change for the worse, in percent, that the samples of any case allow. It is infinite if a case
    /// has one sample a side, which shows no noise. Waived cases and the details of traces are left out.
    pub fn largest_hidden_change(&self) -> Option<f64> {
        let worst_of = |row: &Row| match row.basis {
            Basis::NoComparison(_) => None,
            Basis::OneSample => Some(f64::INFINITY),
            Basis::Test { interval, .. } => {
                let [low, high] = interval?;
                Some(if self.metric_of(row).is_higher_better { -low } else { high })
            }
        };
        let rows = self.rows.iter().filter(|row| row.is_counted() && !row.is_waived);
        rows.filter_map(worst_of).max_by(f64::total_cmp)
    }

    /// How many cases are done, and how many need more samples.
    pub fn progress(&self) -> (usize, usize) {
        let done = self.rows.iter().filter(|row| row.is_counted() && !row.needs_samples).count();
        (done, self.rows.iter().filter(|row| row.needs_samples).count())
    }

    /// The suites that keep the gate from passing where no case explains the answer.
    pub fn deciding_suites(&self) -> impl Iterator<Item = &SuiteVerdict> {
        let is_explained =
            |suite: &SuiteVerdict| self.rows.iter().any(|row| row.fails() || row.outcome == suite.outcome);
        self.suites.iter().filter(move |suite| suite.outcome.blocks() && !is_explained(suite))
    }

    /// What explains the change of the traced job that `row` belongs to.
    pub fn breakdown_of(&self, row: &Row) -> Option<&Breakdown> {
        let title = title_on(&row.case, None, row.device_model.as_deref());
        self.breakdowns.iter().find(|job| job.title == title && job.metric == row.metric)
    }

    /// The metric that `row` compares.
    pub fn metric_of(&self, row: &Row) -> &Metric {
        &self.metrics[row.metric].metric
    }

    /// The geometric mean of the ratios of the cases that both sides measured, as a change in percent.
    /// `metric` is an index into `metrics`.
    pub fn geometric_mean_change(&self, metric: usize) -> Option<f64> {
        let cases = self.rows.iter().filter(|row| row.metric == metric && !row.is_detail());
        let compared = cases.filter(|row| row.verdict != Verdict::Failed);
        let logs: Vec<f64> = compared
            .filter_map(|row| Some((row.sides.new.centre? / row.sides.old.centre?).ln()))
            .filter(|log| log.is_finite())
            .collect();
        if logs.is_empty() {
            return None;
        }
        Some((logs.iter().sum::<f64>() / logs.len() as f64).exp_m1() * 100.0)
    }
}

/// A metric that was compared.
pub struct MetricUsed {
    /// The column and its direction.
    pub metric: Metric,
    /// The default tolerance, in percent.
    pub tolerance: Decimal,
}

/// The verdict on the cases of one metric and device model, taken together.
pub struct SuiteVerdict {
    /// What it covers, such as `the whole suite` or `the whole suite (gflops) on NVIDIA H100`.
    pub title: String,
    /// An index into [`Comparison::metrics`].
    pub metric: usize,
    /// What the cases show together.
    pub verdict: Verdict,
    /// The typical change of a case, in percent.
    pub change: f64,
    /// The interval of the change, in percent.
    pub interval: [f64; 2],
    /// The number of cases that it rests on.
    pub cases: usize,
    /// What the verdict means for the gate.
    pub outcome: Outcome,
}
