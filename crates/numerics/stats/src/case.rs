//! Decides one case by the test for its kind of noise.

use crate::assessment::{Advice, CaseAssessment, SlowTail};
use crate::constants::{ADVICE_STEP, MOST_ADVISED_SAMPLES};
use crate::counts::{Counts, Levels};
use crate::noise::Noise;
use crate::pair::{Decision, Pair};
use crate::robust::{log_mean, median};
use crate::special::{Quantiles, normal_quantile, rough_t_quantile};
use crate::summary::{Summary, Variance};
use crate::t_test::TTest;

/// What is known of one case before its kind of noise is named.
pub struct Case<'a> {
    pub pair: &'a Pair,
    pub summary: &'a Summary,
    /// The suite's estimate of this case's noise.
    pub prior: Variance,
    pub t_test: TTest,
    /// The p-value below which the t test is significant.
    pub threshold: f64,
    pub levels: Option<Levels>,
    pub tail: Option<Counts>,
}

impl Case<'_> {
    /// A test of counts is significant below `count_threshold`. `quantiles` are those of the interval.
    pub fn decide(
        &self,
        noise: Noise,
        count_threshold: f64,
        alpha: f64,
        quantiles: &mut Quantiles,
    ) -> CaseAssessment {
        let Summary { values, set_aside, .. } = self.summary;
        let quantile = quantiles.at(self.t_test.variance.freedom);
        let (p_value, threshold) = match noise {
            Noise::Smooth => (self.t_test.p_value, self.threshold),
            Noise::Levels(counts) | Noise::Tailed(counts) => (counts.p_value(), count_threshold),
        };
        let (mut centres, mut error) = (self.summary.centres, self.t_test.error);
        let (mut set_aside, mut slow_tail) = (set_aside.clone(), None);
        match noise {
            // The whole change may be one jump, so the interval must reach to zero.
            Noise::Levels(_) if p_value >= threshold => {
                error = error.max(self.summary.change().abs() / quantile)
            }
            Noise::Smooth | Noise::Levels(_) => {}
            // The slow samples are what matters, so all samples count, and the change is that of the mean.
            Noise::Tailed(counts) => {
                centres = values.each_ref().map(|side| log_mean(side));
                error =
                    (0..2).map(|side| variance_of_log_mean(&values[side], centres[side])).sum::<f64>().sqrt();
                let slow = values[1].iter().copied().filter(|&value| value > counts.cut);
                let height = median(slow) - median(values[0].iter().copied());
                (set_aside, slow_tail) =
                    (Default::default(), Some(SlowTail { slow_samples: counts.slow, height }));
            }
        }
        let (change, margin) = (centres[1] - centres[0], quantile * error);
        let decision = Decision::of(change, margin, p_value < threshold, self.pair.tolerance);

        let advise = || {
            let looks_worse = decision == Decision::LooksWorse;
            // A change within the tolerance whose interval excludes zero is not expected to fade.
            let may_fade = looks_worse || change <= margin;
            let [to_prove, to_clear] = [threshold, alpha / 2.0].map(normal_quantile);
            // A case is settled if its change stays and becomes significant, or fades until it is cleared.
            fewest_samples(|more| {
                // This is the weight that the samples so far will have in the estimate.
                let weight = self.summary.variance_factor(more as f64) / self.summary.variance_factor(0.0);
                let freedom = self.t_test.variance.freedom + 2.0 * more as f64;
                let bound = |needed| rough_t_quantile(needed, freedom) * error * weight.sqrt();
                let is_proven = || match noise {
                    Noise::Smooth => change > bound(to_prove),
                    Noise::Levels(counts) | Noise::Tailed(counts) => {
                        counts.extended(more).p_value() < threshold
                    }
                };
                let faded = if may_fade { change * weight } else { change };
                faded + bound(to_clear) < self.pair.tolerance.worse || (looks_worse && is_proven())
            })
        };
        let advice = decision.is_open().then(advise);
        CaseAssessment { decision, centres, margin, p_value, set_aside, slow_tail, advice }
    }
}

fn variance_of_log_mean(values: &[f64], log_mean: f64) -> f64 {
    let count = values.len() as f64;
    let squares: f64 = values.iter().map(|value| (value - log_mean).exp_m1().powi(2)).sum();
    squares / (count - 1.0).max(1.0) / count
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
