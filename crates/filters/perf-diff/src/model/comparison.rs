//! The result of comparing two sides.

use rust_decimal::Decimal;

use super::case::{percent_change, title};
use super::verdict::Verdict;
use crate::metric::Metric;

pub struct Comparison {
    pub old_name: String,
    pub new_name: String,
    pub metric: Metric,
    /// The default tolerance, in percent.
    pub tolerance: Decimal,
    /// The suite's false-alarm rate. Each row's interval is at 1 - alpha.
    pub alpha: f64,
    /// The rows, worst first.
    pub rows: Vec<Row>,
    pub warnings: Vec<String>,
}

impl Comparison {
    pub fn fails(&self) -> bool {
        self.rows.iter().any(|row| row.fails)
    }

    /// The geometric mean of the ratios of the cases that both sides measured, as a change in percent.
    pub fn geometric_mean_change(&self) -> Option<f64> {
        let compared = self.rows.iter().filter(|row| row.verdict != Verdict::Failed);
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

/// One side of a row.
pub struct Measured {
    pub samples: Vec<f64>,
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
    /// Why the case failed or is missing.
    pub reason: Option<String>,
    pub has_solver_changed: bool,
    pub have_devices_changed: bool,
}

impl Row {
    /// The change in percent of the old value.
    pub fn change(&self) -> Option<f64> {
        percent_change(self.old.centre?, self.new.centre?)
    }

    pub fn title(&self) -> String {
        title(&self.case, self.part.as_deref())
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
