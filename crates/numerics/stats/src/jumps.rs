//! How often, and how far, this suite's samples jump by chance.
//!
//! A coarse timer, or a machine with two speeds, puts samples on a few levels. Then all old samples of a case
//! may land on one level and all new ones on another, and the case looks both noiseless and changed. Nothing
//! in that case tells it from a real change, but its peers do. With nothing changed, each way of splitting a
//! case's samples between the sides is as likely as any other. So if chance separates the levels in one case,
//! it leaves them mixed in many others. Counting those others predicts how many false alarms to expect.

use statrs::function::beta::beta_reg;
use statrs::function::factorial::ln_binomial;

use crate::constants::{
    ALIKE_CHANGE_SHARE, FEWEST_SAMPLES_TO_JUMP, JUMP_ALPHA_SHARE, JUMP_EXPLAINS_FROM, JUMP_EXPLAINS_TO,
    MANY_ALIKE_ALPHA_SHARE,
};

/// A case that shows no change, but would if its low samples were old and its high ones new.
pub struct Jump {
    /// The change that it would show.
    pub size: f64,
    /// See [`odds`].
    pub odds: f64,
}

/// The odds that chance puts all low samples on the old side, against its mixing the sides. `counts` are the
/// numbers of old and new samples.
pub fn odds(counts: [usize; 2]) -> f64 {
    if counts[0].min(counts[1]) < FEWEST_SAMPLES_TO_JUMP {
        return 0.0;
    }
    let [old, new] = counts.map(|count| count as u64);
    let splits = ln_binomial(old + new, old).exp();
    // All splits but two mix the sides.
    (splits - 2.0).recip()
}

/// The jumps of a suite, by size, and the changes that they may explain.
pub struct Jumps {
    sizes: Vec<f64>,
    /// `sums[n]` is the sum of the odds of the n smallest jumps.
    sums: Vec<f64>,
    changes: Vec<f64>,
    alpha: f64,
}

impl Jumps {
    /// `changes` are those that the t test finds significant.
    pub fn new(mut jumps: Vec<Jump>, mut changes: Vec<f64>, alpha: f64) -> Self {
        jumps.sort_unstable_by(|a, b| a.size.total_cmp(&b.size));
        changes.sort_unstable_by(f64::total_cmp);
        let mut sums = vec![0.0];
        for jump in &jumps {
            sums.push(sums[sums.len() - 1] + jump.odds);
        }
        Self { sizes: jumps.iter().map(|jump| jump.size).collect(), sums, changes, alpha }
    }

    /// How many changes like `change` jumps are expected to cause in a suite, or `None` if they cannot explain
    /// it. `odds` are those of the case that changed.
    pub fn explain(&self, change: f64, odds: f64) -> Option<f64> {
        let start = self.sizes.partition_point(|size| size * JUMP_EXPLAINS_TO < change.abs());
        let end = self.sizes.partition_point(|size| size * JUMP_EXPLAINS_FROM < change.abs());
        let count = (end - start) as f64;
        let expected = (self.sums[end] - self.sums[start]).min(count * odds);
        if expected <= JUMP_ALPHA_SHARE * self.alpha {
            return None;
        }
        // A few jumps must not hide a slowdown of many cases. The tail is that of a binomial distribution.
        let alike = self.count_alike(change) as f64;
        let are_too_many = expected < self.alpha * alike
            && beta_reg(alike, count + 1.0, expected / (count + expected))
                < MANY_ALIKE_ALPHA_SHARE * self.alpha;
        if are_too_many { None } else { Some(expected) }
    }

    /// The number of significant changes of about this size, which includes `change` itself.
    fn count_alike(&self, change: f64) -> usize {
        let reach = ALIKE_CHANGE_SHARE * change.abs();
        let start = self.changes.partition_point(|&other| other < change - reach);
        let end = self.changes.partition_point(|&other| other < change + reach);
        (end - start).max(1)
    }
}

/// Whether jumps can matter at all at these `odds`. With many samples, not even one in every case would.
pub fn can_matter(odds: f64, cases: usize, alpha: f64) -> bool {
    odds * cases as f64 > JUMP_ALPHA_SHARE * alpha
}
