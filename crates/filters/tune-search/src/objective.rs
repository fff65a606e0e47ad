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

    /// The objective's value in `record`, if the record is ok and measured something.
    pub fn of(&self, record: &Record) -> Option<f64> {
        if record.status() != Status::Ok || self.zero_time(record).is_some() {
            return None;
        }
        number::to_f64(record.text(&self.field)?)
    }

    /// The field that holds a time of 0. Such a record measured nothing, whatever rate it derives from that.
    pub fn zero_time(&self, record: &Record) -> Option<&str> {
        let is_time = field::is_time(&self.field) || self.field == field::SECONDS;
        let name = if is_time { &self.field } else { field::TIME_MS };
        let is_zero = record.text(name).and_then(number::to_f64) == Some(0.0);
        (is_zero && field::is_measurement(&self.field)).then_some(name)
    }
}

/// Puts the better value first.
pub fn rank(goal: Goal, a: f64, b: f64) -> Ordering {
    if goal == Goal::Minimize { a.total_cmp(&b) } else { b.total_cmp(&a) }
}
