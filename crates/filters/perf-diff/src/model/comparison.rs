//! One line of a report.

use rust_decimal::Decimal;

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Regressed,
    Failed,
    Missing,
    Undecided,
    Improved,
    New,
    Same,
}

impl Verdict {
    pub const ALL: [Self; 7] = [
        Self::Regressed,
        Self::Failed,
        Self::Missing,
        Self::Undecided,
        Self::Improved,
        Self::New,
        Self::Same,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Regressed => "regressed",
            Self::Failed => "failed",
            Self::Missing => "missing",
            Self::Undecided => "undecided",
            Self::Improved => "improved",
            Self::New => "new",
            Self::Same => "same",
        }
    }
}

impl From<stats::Decision> for Verdict {
    fn from(decision: stats::Decision) -> Self {
        match decision {
            stats::Decision::Worse => Self::Regressed,
            stats::Decision::Undecided => Self::Undecided,
            stats::Decision::Same => Self::Same,
            stats::Decision::Better => Self::Improved,
        }
    }
}

/// One side of a row.
#[derive(Default)]
pub struct Measured {
    pub samples: Vec<f64>,
    /// The estimate from the samples.
    pub centre: Option<f64>,
    /// The sample's own digits, if it is the only one.
    pub digits: Option<String>,
    /// The solvers that ran.
    pub solver: Option<String>,
}

pub struct Row {
    pub case: String,
    pub part: Option<String>,
    pub verdict: Verdict,
    pub old: Measured,
    pub new: Measured,
    /// The interval of the change, in percent.
    pub interval: Option<[f64; 2]>,
    pub p_value: Option<f64>,
    pub outliers: usize,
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
    /// In percent of the old value; there is none from zero.
    pub fn change(&self) -> Option<f64> {
        change(self.old.centre?, self.new.centre?)
    }

    pub fn title(&self) -> String {
        title(&self.case, self.part.as_deref())
    }

    /// What else a reader should know of this row.
    pub fn notes(&self) -> Vec<String> {
        let solvers =
            self.old.solver.as_ref().zip(self.new.solver.as_ref()).filter(|_| self.has_solver_changed);
        let notes = [
            self.reason.clone(),
            solvers.map(|(old, new)| format!("solver changed from {old} to {new}")),
            (self.old.centre == Some(0.0) && self.new.centre > Some(0.0)).then(|| "the baseline is 0".into()),
            self.is_waived.then(|| "waived".into()),
        ];
        notes.into_iter().flatten().collect()
    }
}

/// From `old` to `new`, in percent.
pub fn change(old: f64, new: f64) -> Option<f64> {
    Some(if old == new { 0.0 } else { (new / old - 1.0) * 100.0 }).filter(|change| change.is_finite())
}

/// `case [part]`
pub fn title(case: &str, part: Option<&str>) -> String {
    part.map_or_else(|| case.to_owned(), |part| format!("{case} [{part}]"))
}
