//! What has been measured of one case.

use std::collections::BTreeSet;

use crate::constants::{LEAST_STEP_SHARE, NEGLIGIBLE_STEP_SHARE};
use crate::graph::Graph;

/// One run of each of two commits, back to back on one device.
#[derive(Clone, Copy, Debug)]
pub struct Difference {
    /// The commit that comes first in the graph, and the other.
    pub commits: [usize; 2],
    /// The second's logarithm less the first's, signed so that higher is worse.
    pub change: f64,
}

/// All that is known of one case, whose bad end has been shown to be worse than its good end.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// The measurements, among them those of the two ends.
    pub differences: Vec<Difference>,
    /// The change between the ends, in logarithms. It is above 0.
    pub whole_change: f64,
    /// The largest rise that does not matter, in logarithms.
    pub tolerance: f64,
    /// The commits that do not build, or at which this case gives no result.
    pub broken: BTreeSet<usize>,
    /// Whether the case has had all the rounds that it may.
    pub is_out_of_rounds: bool,
}

impl Evidence {
    /// The size from which a step is worth finding.
    pub(crate) fn least_step(&self) -> f64 {
        self.tolerance.clamp(NEGLIGIBLE_STEP_SHARE * self.whole_change, LEAST_STEP_SHARE * self.whole_change)
    }

    /// The commits that have given a result.
    pub(crate) fn measured(&self, graph: &Graph) -> BTreeSet<usize> {
        let compared = self.differences.iter().flat_map(|difference| difference.commits);
        compared.chain([graph.good(), graph.bad()]).collect()
    }
}
