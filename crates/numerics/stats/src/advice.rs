//! Estimates how many more samples would decide an undecided case.

use crate::assessment::Advice;
use crate::constants::{ADVICE_STEP, MOST_ADVISED_SAMPLES};
use crate::jumps;
use crate::special::{normal_quantile, rough_t_quantile};
use crate::t_test::TTest;
use crate::tails::Split;

/// A case whose interval is too wide.
pub struct Unsure<'a> {
    pub change: f64,
    pub margin: f64,
    pub tolerance: f64,
    /// The number of samples that count on each side.
    pub counts: [f64; 2],
    pub test: &'a TTest,
    /// The p-value below which the change is significant.
    pub threshold: f64,
}

/// The samples after which the change would be significant if it stays, or the case cleared if it fades.
pub fn for_noise(case: &Unsure<'_>, alpha: f64) -> Advice {
    let looks_worse = case.change > case.tolerance;
    // A change within the tolerance whose interval excludes zero is not expected to fade.
    let may_fade = looks_worse || case.change <= case.margin;
    let [to_prove, to_clear] = [case.threshold, alpha / 2.0].map(normal_quantile);
    let variance_factor = |more: f64| 1.0 / (case.counts[0] + more) + 1.0 / (case.counts[1] + more);
    fewest_samples(|more| {
        // This is the weight that the samples so far will have in the estimate.
        let weight = variance_factor(more as f64) / variance_factor(0.0);
        let freedom = case.test.freedom + 2.0 * more as f64;
        let bound = |needed| rough_t_quantile(needed, freedom) * case.test.error * weight.sqrt();
        let faded = if may_fade { case.change * weight } else { case.change };
        (looks_worse && case.change > bound(to_prove)) || faded + bound(to_clear) < case.tolerance
    })
}

/// The samples after which a tail of the same share would be significant.
pub fn for_tail(split: &Split, threshold: f64) -> Advice {
    fewest_samples(|more| split.extended(more).p_value() < threshold)
}

/// The samples after which jumps cannot explain a change in a suite of so many `cases`.
pub fn for_jump(counts: [usize; 2], cases: usize, alpha: f64) -> Advice {
    fewest_samples(|more| !jumps::can_matter(jumps::odds(counts.map(|count| count + more)), cases, alpha))
}

fn fewest_samples(is_enough: impl Fn(usize) -> bool) -> Advice {
    let mut more = 1;
    while more <= MOST_ADVISED_SAMPLES {
        if is_enough(more) {
            return Advice::MoreSamples(more);
        }
        more = (more as f64 * ADVICE_STEP).ceil() as usize;
    }
    Advice::TooNoisy
}
