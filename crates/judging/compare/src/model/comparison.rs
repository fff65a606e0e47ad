//! The result of comparing two sides.

use rust_decimal::Decimal;

use super::answer::Answer;
use super::breakdown::{Breakdown, KernelUse};
use super::case::{percent_change, title};
use super::provenance::Provenance;
use super::side::{Side, Sides};
use super::verdict::Verdict;
use crate::metric::Metric;

pub struct Comparison {
    /// What each side measured.
    pub sides: Sides<Provenance>,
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
    pub warnings: Vec<String>,
}

impl Comparison {
    /// Names a side in reports, in place of its path.
    pub fn set_label(&mut self, side: Side, label: String) {
        self.sides[side].label = label;
    }

    /// The gate's answer. A failure stands even if another case cannot be told.
    pub fn answer(&self) -> Answer {
        if self.rows.iter().any(|row| row.fails) || self.suites.iter().any(|suite| suite.fails) {
            return Answer::Failed;
        }
        let untold: Vec<&Row> = self.rows.iter().filter(|row| row.cannot_tell && !row.is_waived).collect();
        let Some(first) = untold.first() else { return Answer::Passed };
        let titles = cli::first_few(untold.iter().map(|row| cli::excerpt(&row.title(), 200)), 1);
        Answer::CannotTell(format!("{titles}: {}", first.reason.as_deref().unwrap_or_default()))
    }

    /// How many cases are done, and how many need more samples.
    pub fn progress(&self) -> (usize, usize) {
        let done = self.rows.iter().filter(|row| row.is_counted() && !row.needs_samples).count();
        (done, self.rows.iter().filter(|row| row.needs_samples).count())
    }

    pub fn metric_of(&self, row: &Row) -> &Metric {
        &self.metrics[row.metric].metric
    }

    /// The geometric mean of the ratios of the cases that both sides measured, as a change in percent.
    /// `metric` is an index into `metrics`.
    pub fn geometric_mean_change(&self, metric: usize) -> Option<f64> {
        let cases = self.rows.iter().filter(|row| row.metric == metric && row.kernel.is_none());
        let compared = cases.filter(|row| row.verdict != Verdict::Failed);
        let logs: Vec<f64> = compared
            .filter_map(|row| Some((row.new.centre? / row.old.centre?).ln()))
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
    pub verdict: Verdict,
    /// The typical change of a case, in percent.
    pub change: f64,
    /// The interval of the change, in percent.
    pub interval: [f64; 2],
    /// The number of cases that it rests on.
    pub cases: usize,
    /// Whether it fails the gate.
    pub fails: bool,
}

/// A value that does not count toward the estimate.
pub struct SetAside {
    pub value: f64,
    pub reason: SetAsideReason,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SetAsideReason {
    /// It lies far from the other samples. It is also among [`Measured::samples`].
    Outlier,
    /// Its record has a `disturbed` field. It is not among [`Measured::samples`].
    Disturbed,
}

/// One side of a row.
pub struct Measured {
    /// One value for each process, or the repetitions if there is no other evidence of the noise.
    pub samples: Vec<f64>,
    /// The number of records behind `samples`.
    pub repetitions: usize,
    /// The row's notes also say what was set aside.
    pub set_aside: Vec<SetAside>,
    /// The estimate from the samples.
    pub centre: Option<f64>,
    /// The sample's own digits, if it is the only one.
    pub digits: Option<String>,
    /// The solvers that ran.
    pub solver: Option<String>,
}

/// The verdict on one case and part, and what it rests on.
pub struct Row {
    pub case: String,
    pub part: Option<String>,
    /// The command that ran, if the case has a name of its own.
    pub command: Option<String>,
    /// The kernel, if the part is one of a trace.
    pub kernel: Option<Box<KernelUse>>,
    /// An index into [`Comparison::metrics`].
    pub metric: usize,
    /// The device model, only if the case has a row for each of several.
    pub device_model: Option<String>,
    /// An index into [`Comparison::suites`], if the row counts toward one.
    pub suite: Option<usize>,
    pub verdict: Verdict,
    pub old: Measured,
    pub new: Measured,
    /// The interval of the change, in percent.
    pub interval: Option<[f64; 2]>,
    pub p_value: Option<f64>,
    /// The number of samples that were set aside.
    pub outliers: usize,
    /// This case's tolerance, in percent.
    pub tolerance: Decimal,
    pub is_waived: bool,
    /// Whether this row fails the gate.
    pub fails: bool,
    /// Whether it is a kernel that is clearly slower, in a job whose total fails the gate.
    pub explains_total: bool,
    /// Whether a side has no sample to trust. The verdict is then `undecided`, and the gate cannot pass.
    pub cannot_tell: bool,
    /// Whether more samples of this case could change the gate's answer.
    pub needs_samples: bool,
    /// Why the case failed, is missing or cannot be told.
    pub reason: Option<String>,
    /// Whole sentences that every report shows beside the row.
    pub notes: Vec<String>,
    /// Whether the samples are repetitions inside one process a side. A warning says what that cannot show.
    pub has_one_process_a_side: bool,
    pub has_solver_changed: bool,
    pub have_devices_changed: bool,
}

impl Row {
    /// Whether reports for people list and count it. Of a trace's kernels, only those that are to blame count.
    pub fn is_counted(&self) -> bool {
        self.kernel.is_none() || self.fails
    }

    /// The change in percent of the old value.
    pub fn change(&self) -> Option<f64> {
        percent_change(self.old.centre?, self.new.centre?)
    }

    /// The case, its part and, where it matters, its device model. The metric is no part of the title.
    pub fn title(&self) -> String {
        let short_part = self.kernel.as_ref().map(|kernel| kernel.short_part.as_str());
        let title = title(&self.case, short_part.or(self.part.as_deref()));
        match &self.device_model {
            Some(model) => format!("{title} on {model}"),
            None => title,
        }
    }

    /// The old and the new solvers, if they differ.
    pub fn solver_change(&self) -> Option<(&str, &str)> {
        if self.has_solver_changed {
            Some((self.old.solver.as_ref()?, self.new.solver.as_ref()?))
        } else {
            None
        }
    }
}
