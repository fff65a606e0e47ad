//! How often, and how far, this suite's samples jump by chance.
//!
//! A coarse timer, or a machine with two speeds, puts samples on a few levels. Then all old samples of a case
//! may land on one level and all new ones on another, and the case looks both noiseless and changed. Nothing
//! in that case tells it from a real change, but its peers do: with nothing changed, each way of dealing a
//! case's samples to the two sides is as likely as any other. So for each case that falls apart by chance, many
//! hold samples that would have done so if dealt in order of value. Those are counted here.

use statrs::function::factorial::ln_binomial;

/// A jump explains changes from the first of these multiples of its size to the second. The lower end keeps
/// one wild case from casting doubt on the whole suite.
const EXPLAINS: [f64; 2] = [0.4, 1.25];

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

/// The jumps of a suite, by size.
pub struct Jumps {
    sizes: Vec<f64>,
    /// The sum of the odds before each size, and of all.
    sums: Vec<f64>,
}

impl Jumps {
    pub fn new(mut jumps: Vec<Jump>) -> Self {
        jumps.sort_unstable_by(|a, b| a.size.total_cmp(&b.size));
        let mut sums = vec![0.0];
        jumps.iter().for_each(|jump| sums.push(sums[sums.len() - 1] + jump.odds));
        Self { sizes: jumps.iter().map(|jump| jump.size).collect(), sums }
    }

    /// How many of the suite's cases chance alone would change by about `size`, on no more samples than give `odds`.
    pub fn expected(&self, size: f64, odds: f64) -> f64 {
        let [end, start] = EXPLAINS.map(|multiple| self.sizes.partition_point(|jump| jump * multiple < size));
        (self.sums[end] - self.sums[start]).min((end - start) as f64 * odds)
    }
}
