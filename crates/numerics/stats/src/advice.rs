//! Estimates how many more samples would decide an undecided case.

use crate::assessment::Advice;
use crate::constants::{ADVICE_HEADROOM, ADVICE_STEP, MOST_ADVISED_SAMPLES};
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

/// If a change beyond the tolerance looks real, the advice is what would make it significant. Otherwise it is
/// what would clear the case. A change whose interval includes zero is taken to fade with more samples.
pub fn for_noise(case: &Unsure<'_>, alpha: f64) -> Advice {
    let looks_real = case.change > case.margin;
    let looks_worse = looks_real && case.change > case.tolerance;
    let needed = normal_quantile(if looks_worse { case.threshold } else { alpha / 2.0 });
    let variance_factor = |more: f64| 1.0 / (case.counts[0] + more) + 1.0 / (case.counts[1] + more);
    fewest_samples(|more| {
        // This is the weight that the samples so far will have in the estimate.
        let weight = variance_factor(more as f64) / variance_factor(0.0);
        let error = case.test.error * weight.sqrt();
        let bound = rough_t_quantile(needed, case.test.freedom + 2.0 * more as f64) * error;
        let headroom = ADVICE_HEADROOM * error * (1.0 - weight).sqrt();
        if looks_worse {
            case.change - headroom > bound
        } else {
            let change = if looks_real { case.change } else { case.change * weight };
            change + headroom + bound < case.tolerance
        }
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
