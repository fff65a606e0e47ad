//! How often, and how far, this suite's samples jump by chance.
//!
//! A coarse timer, or a machine with two speeds, puts samples on a few levels. Then all old samples of a case
//! may land on one level and all new ones on another, and the case looks both noiseless and changed. Nothing
//! in that case tells it from a real change, but its peers do: with nothing changed, each way of dealing a
//! case's samples to the two sides is as likely as any other. So for each case that falls apart by chance, many
//! hold samples that would have done so if dealt in order of value. Those are counted here.

use statrs::function::beta::beta_reg;
use statrs::function::factorial::ln_binomial;

/// A jump explains changes from the first of these multiples of its size to the second. The lower end keeps
/// one wild case from casting doubt on the whole suite.
const EXPLAINS: [f64; 2] = [0.4, 1.25];
/// A change is in doubt if jumps would give a false alarm of its size in this share of alpha.
const DOUBT_SHARE: f64 = 0.5;
/// Changes within this share of each other are alike.
const ALIKE: f64 = 0.25;
/// Alike changes are too many for jumps if the chance of so many is below this share of alpha.
const CROWD_SHARE: f64 = 0.02;

/// A case that shows no change, but would if its low samples were old and its high ones new.
pub struct Jump {
    /// The change that it would show.
    pub size: f64,
    /// See [`odds`].
    pub odds: f64,
}

/// The odds that chance deals all low samples to the old side, against its mixing the sides. A lone sample
/// has none: it jumps as an outlier does, which the test's heavy tails allow for.
pub fn odds([old, new]: [usize; 2]) -> f64 {
    if old.min(new) < 2 { 0.0 } else { (ln_binomial((old + new) as u64, old as u64).exp() - 2.0).recip() }
}

/// The jumps of a suite, by size, and the changes that they may explain.
pub struct Jumps {
    sizes: Vec<f64>,
    /// The sum of the odds before each size, and of all.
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
        jumps.iter().for_each(|jump| sums.push(sums[sums.len() - 1] + jump.odds));
        Self { sizes: jumps.iter().map(|jump| jump.size).collect(), sums, changes, alpha }
    }

    /// If jumps may explain `change`, seen with these `odds`: how many such changes they give in a suite.
    pub fn explain(&self, change: f64, odds: f64) -> Option<f64> {
        let [end, start] =
            EXPLAINS.map(|multiple| self.sizes.partition_point(|jump| jump * multiple < change.abs()));
        let count = (end - start) as f64;
        let expected = (self.sums[end] - self.sums[start]).min(count * odds);
        if expected <= DOUBT_SHARE * self.alpha {
            return None;
        }
        // A few jumps must not hide a slowdown of many cases. The tail is that of a binomial distribution.
        let [low, high] = [-ALIKE, ALIKE]
            .map(|share| self.changes.partition_point(|&other| other < change + share * change.abs()));
        let alike = (high - low).max(1) as f64;
        let is_crowd = expected < self.alpha * alike
            && beta_reg(alike, count + 1.0, expected / (count + expected)) < CROWD_SHARE * self.alpha;
        (!is_crowd).then_some(expected)
    }
}

/// Whether jumps can matter at all at these `odds`. With many samples, not even one in every case would.
pub fn can_matter(odds: f64, cases: usize, alpha: f64) -> bool {
    odds * cases as f64 > DOUBT_SHARE * alpha
}
