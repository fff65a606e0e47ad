//! What the kernels of a traced job took on each side.

use trace::Geometry;

use super::side::Sides;

/// One kernel with one launch geometry.
#[derive(Clone)]
pub struct KernelUse {
    /// The name under which reports for people show it.
    pub short_name: String,
    /// The typical number of launches in a run.
    pub launches: Sides<f64>,
    /// Its milliseconds in a typical run. Where a harness picks the count, both are for the same count.
    pub totals: Sides<f64>,
    /// Whether a harness picks the count, so that it means nothing.
    pub has_chosen_count: bool,
}

impl KernelUse {
    /// Whether both sides launch it, each its own number of times.
    pub fn is_launched_otherwise(&self) -> bool {
        let Sides { old, new } = self.launches;
        !self.has_chosen_count && old > 0.0 && new > 0.0 && old != new
    }
}

/// The kernels that explain the change of one job.
pub struct Breakdown {
    /// The case, and its device model where that matters.
    pub title: String,
    /// The milliseconds of all kernels together.
    pub totals: Sides<f64>,
    /// Whether those differ beyond the noise and the tolerance.
    pub has_total_changed: bool,
    /// The greatest loss is first.
    pub kernels: Vec<KernelChange>,
}

impl Breakdown {
    /// The percentage of the job's difference that `kernel` explains. Gains and losses cancel, so it can be
    /// above 100 or below 0. A job that did not change has no shares.
    pub fn share_of(&self, kernel: &KernelChange) -> Option<f64> {
        let share = 100.0 * kernel.difference() / (self.totals.new - self.totals.old);
        (self.has_total_changed && share.is_finite()).then_some(share)
    }
}

/// One kernel over all its geometries, or all the kernels that are not listed.
pub struct KernelChange {
    /// The name under which reports for people show it.
    pub short_name: String,
    /// Its milliseconds in a typical run.
    pub totals: Sides<f64>,
    /// What happened to it.
    pub remarks: Vec<Remark>,
}

impl KernelChange {
    /// How many more milliseconds it takes in NEW.
    pub fn difference(&self) -> f64 {
        self.totals.new - self.totals.old
    }
}

/// What happened to a kernel, besides its time.
pub enum Remark {
    /// Only NEW launches it.
    New,
    /// Only OLD launches it.
    Gone,
    /// The sides launch it these different numbers of times.
    Launches(Sides<f64>),
    /// These are the geometries that only one side uses. `None` stands for records without a geometry.
    Geometries(Sides<Vec<Option<Geometry<Box<str>>>>>),
}
