//! The field that the search minimizes or maximizes.

use std::cmp::Ordering;

use records::{Record, Status, field, number};
use search::Goal;

use crate::args::Args;

pub struct Objective {
    pub field: String,
    pub goal: Goal,
}

impl Objective {
    pub fn new(args: &Args) -> Self {
        let name = args.maximize.as_deref().or(args.minimize.as_deref()).unwrap_or(field::TIME_MS);
        let goal = if args.maximize.is_some() { Goal::Maximize } else { Goal::Minimize };
        Self { field: field::known(name).unwrap_or(name).into(), goal }
    }

    /// The objective's value in `record`, if the record is ok.
    pub fn of(&self, record: &Record) -> Option<f64> {
        number::to_f64(record.text(&self.field).filter(|_| record.status() == Status::Ok)?)
    }
}

/// Puts the better value first.
pub fn rank(goal: Goal, a: f64, b: f64) -> Ordering {
    if goal == Goal::Minimize { a.total_cmp(&b) } else { b.total_cmp(&a) }
}
