//! The result for one case and part.

use std::rc::Rc;

use rust_decimal::Decimal;
use stats::Advice;
use trace::Part;

use super::case::{percent_change, title_on};
use super::note::{Condition, Note};
use super::reason::Reason;
use super::side::Sides;
use super::traced::{JobUse, Traced, Work};
use super::verdict::{Outcome, Verdict};

/// The verdict on one case and part, what it rests on, and what it means for the gate.
pub struct Row {
    /// The case as NEW spells it.
    pub case: Rc<str>,
    /// What it measures of the case.
    pub part: Part,
    /// The command that ran, if the case has a name of its own.
    pub command: Option<String>,
    /// Its role, if it comes from a trace.
    pub traced: Option<Box<Traced>>,
    /// An index into the comparison's metrics.
    pub metric: usize,
    /// The device model, only if the case has a row for each of several.
    pub device_model: Option<String>,
    /// An index into the comparison's suites, if the row counts toward one.
    pub suite: Option<usize>,
    /// The tolerance that the user gave this case, in percent.
    pub tolerance: Decimal,
    /// Whether the user waived this case.
    pub is_waived: bool,

    /// The samples and the estimate of each side.
    pub sides: Sides<Measured>,
    /// What the samples show.
    pub verdict: Verdict,
    /// How the verdict was reached.
    pub basis: Basis,
    /// What every report says beside the row.
    pub notes: Vec<Note>,
    /// What leaves the verdict in doubt.
    pub conditions: Vec<Condition>,

    /// What the verdict means for the gate. Only `judge::outcome` sets it.
    pub outcome: Outcome,
    /// Whether more samples could change the gate's answer. Only `judge::outcome` sets it.
    pub needs_samples: bool,
}

/// How a verdict was reached.
pub enum Basis {
    /// There was nothing to compare, for this reason.
    NoComparison(Reason),
    /// One sample a side was held against the tolerance.
    OneSample,
    /// A statistical test compared repeated samples.
    Test {
        /// The chance of a change this large from noise alone.
        p_value: f64,
        /// The interval of the change in percent, unless the old value is 0.
        interval: Option<[f64; 2]>,
    },
}

impl Row {
    /// Whether it fails the gate.
    pub fn fails(&self) -> bool {
        self.outcome == Outcome::Fails
    }

    /// Whether reports for people list and count it. The details of a trace count only if they keep the gate
    /// from passing.
    pub fn is_counted(&self) -> bool {
        !self.is_detail() || self.outcome.blocks()
    }

    /// Whether it is a part of a trace other than the total, which speaks for it.
    pub fn is_detail(&self) -> bool {
        self.traced.is_some() && self.job().is_none()
    }

    /// What the trace says of the whole job, if the row is the total that decides.
    pub fn job(&self) -> Option<&JobUse> {
        if let Traced::Total(job) = self.traced.as_deref()? { Some(job) } else { None }
    }

    /// What the trace says of its kernel or copy, if the part is one.
    pub fn work(&self) -> Option<&Work> {
        if let Traced::Work(work) = self.traced.as_deref()? { Some(work) } else { None }
    }

    /// Whether it was measured under `condition`.
    pub fn has(&self, condition: Condition) -> bool {
        self.conditions.contains(&condition)
    }

    /// The change in percent of the old value.
    pub fn change(&self) -> Option<f64> {
        percent_change(self.sides.old.centre?, self.sides.new.centre?)
    }

    /// The interval of the change, in percent.
    pub fn interval(&self) -> Option<[f64; 2]> {
        if let Basis::Test { interval, .. } = self.basis { interval } else { None }
    }

    /// What would decide it, if it is undecided.
    pub fn advice(&self) -> Option<Advice> {
        self.notes.iter().find_map(|note| if let Note::Advice(advice) = note { Some(*advice) } else { None })
    }

    /// Why the case failed, is missing or cannot be told.
    pub fn reason(&self) -> Option<String> {
        if let Basis::NoComparison(reason) = &self.basis { reason.in_words() } else { None }
    }

    /// The case, its part and, where it matters, its device model. The metric is no part of the title.
    pub fn title(&self) -> String {
        title_on(&self.case, self.part_name().as_deref(), self.device_model.as_deref())
    }

    /// The part as reports name it, which for a kernel is its short name.
    pub fn part_name(&self) -> Option<String> {
        let mut part = self.part.convert::<&str>();
        if let (Part::Kernel { name, .. }, Some(kernel)) = (&mut part, self.work()) {
            *name = &kernel.short_name;
        }
        part.text().as_deref().map(str::to_owned)
    }

    /// The old and the new solvers, if they differ.
    pub fn solver_change(&self) -> Option<(&str, &str)> {
        let solvers = self.sides.old.solver.as_deref().zip(self.sides.new.solver.as_deref());
        solvers.filter(|_| self.has(Condition::SolverChanged))
    }
}

/// A value that does not count toward the estimate.
pub struct SetAside {
    /// The metric's value.
    pub value: f64,
    /// Why it does not count.
    pub reason: SetAsideReason,
}

/// Why a value does not count.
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
