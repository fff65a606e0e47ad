//! What the kernels of a traced job took on each side. Every pair is of OLD and NEW.

/// One kernel with one launch geometry.
#[derive(Clone)]
pub struct KernelUse {
    /// The kernel's name in full.
    pub name: String,
    /// The name and geometry under which reports for people show it.
    pub short_part: String,
    /// The grid and block, such as `<<<6x1x1, 128x1x1>>>`. It is empty if the records have none.
    pub geometry: String,
    /// The typical number of launches in a run.
    pub launches: [f64; 2],
    /// Its milliseconds in a typical run. Where a harness picks the count, both are for the same count.
    pub totals: [f64; 2],
    /// Whether a harness picks the count, so that it means nothing.
    pub has_chosen_count: bool,
}

impl KernelUse {
    /// Whether both sides launch it, each its own number of times.
    pub fn is_launched_otherwise(&self) -> bool {
        let [old, new] = self.launches;
        !self.has_chosen_count && old > 0.0 && new > 0.0 && old != new
    }
}

/// The kernels that explain the change of one job.
pub struct Breakdown {
    /// The case, and its device model where that matters.
    pub title: String,
    /// The milliseconds of all kernels together.
    pub totals: [f64; 2],
    /// Whether those differ beyond the noise and the tolerance.
    pub has_total_changed: bool,
    /// The greatest loss is first.
    pub kernels: Vec<KernelChange>,
}

impl Breakdown {
    /// The percentage of the job's difference that `kernel` explains. Gains and losses cancel, so it can be
    /// above 100 or below 0. A job that did not change has no shares.
    pub fn share_of(&self, kernel: &KernelChange) -> Option<f64> {
        let share = 100.0 * kernel.difference() / (self.totals[1] - self.totals[0]);
        (self.has_total_changed && share.is_finite()).then_some(share)
    }
}

/// One kernel over all its geometries, or all the kernels that are not listed.
pub struct KernelChange {
    pub short_name: String,
    /// Its milliseconds in a typical run.
    pub totals: [f64; 2],
    /// What happened to it, in our own words, such as `gone`.
    pub remarks: Vec<String>,
}

impl KernelChange {
    pub fn difference(&self) -> f64 {
        self.totals[1] - self.totals[0]
    }
}
