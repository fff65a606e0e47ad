//! Where the time of a traced job went on each side.

use trace::Stretch;

use super::cause::Cause;
use super::side::Sides;
use super::traced::Geometries;
use super::verdict::Verdict;

/// What explains the change of one job.
pub struct Breakdown {
    /// The case, and its device model where that matters.
    pub title: String,
    /// An index into the comparison's metrics.
    pub metric: usize,
    /// The milliseconds of the whole job. Those of `items` add up to them.
    pub totals: Sides<f64>,
    /// The verdict on those, if they differ by more than the tolerance.
    pub movement: Option<Verdict>,
    /// What the trace shows of the change, the weightiest first.
    pub causes: Vec<Cause>,
    /// The greatest loss is first. There is none if no time changed.
    pub items: Vec<Item>,
    /// A piece of each side's timeline.
    pub stretches: Option<Sides<Stretch>>,
}

impl Breakdown {
    /// The percentage of the job's difference that `item` explains. Gains and losses cancel, so it can be
    /// above 100 or below 0. A job that did not change has no shares.
    pub fn share_of(&self, item: &Item) -> Option<f64> {
        let share = 100.0 * item.totals.difference() / self.totals.difference();
        (self.movement.is_some() && share.is_finite()).then_some(share)
    }
}

/// One kernel over all its geometries, a kind of copy, the idle time, or all that is not listed.
pub struct Item {
    /// The name under which reports for people show it.
    pub short_name: String,
    /// The full name, if it is a kernel.
    pub kernel: Option<String>,
    /// Its milliseconds in a typical run.
    pub totals: Sides<f64>,
    /// What happened to it.
    pub remarks: Vec<Remark>,
}

/// What happened to a kernel or copy, besides its time.
pub enum Remark {
    /// Only NEW launches it.
    New,
    /// Only OLD launches it.
    Gone,
    /// It runs in place of these, whose time the item includes.
    Replaces(Vec<String>),
    /// The sides launch it these different numbers of times.
    Launches(Sides<f64>),
    /// These are the geometries that only one side uses.
    Geometries(Sides<Geometries>),
}
