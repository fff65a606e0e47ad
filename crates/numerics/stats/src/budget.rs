//! Divides the suite's false-alarm rate among its tests, and among the rounds of measuring.

use crate::case::Case;
use crate::constants::{
    COUNTS_ALPHA_SHARE, COUNTS_ROUND_SHARE, FEWEST_CASES_IN_A_ROUND, FIRST_ROUND_SHARE, FULL_SHARE_QUANTILE,
    LARGE_SUITE, LEAST_WEIGHT, ONE_LOOK_SHARE, ROUND_SHARE, SAMPLES_WITH_FULL_SHARE,
    SAMPLES_WITH_ROUND_SHARE, WHOLE_SUITE_ALPHA_SHARE,
};
use crate::counts::Counts;
use crate::noise::Noise;
use crate::pair::Pair;

/// How often the samples have been looked at. Each look is another chance of a false alarm.
#[derive(Clone, Copy)]
enum Looks {
    /// All cases of a small suite may have gone through the same rounds, so their samples do not tell.
    Unknown,
    /// A large suite has about as many samples of every case, although a first round would have settled some.
    One,
    /// Some cases of a large suite were measured again, after a round of `first` samples a side.
    Several { first: usize },
}

pub struct Budget {
    alpha: f64,
    looks: Looks,
}

impl Budget {
    pub fn new(alpha: f64, pairs: &[Pair]) -> Self {
        let samples = pairs.iter().map(Pair::samples_a_side);
        let fewest = samples.clone().min().unwrap_or_default();
        let looks = if pairs.len() < LARGE_SUITE {
            Looks::Unknown
        } else if samples.filter(|&count| count >= 2 * fewest).count() < FEWEST_CASES_IN_A_ROUND {
            Looks::One
        } else {
            Looks::Several { first: fewest }
        };
        Self { alpha, looks }
    }

    /// Bonferroni's rule with weights. A quiet case that changes by more than the tolerance is significant at any
    /// threshold, so the budget goes to the noisy ones.
    pub fn set_thresholds(&self, cases: &mut [Case<'_>]) {
        let mut variances: Vec<f64> = cases.iter().map(|case| case.t_test.variance.value).collect();
        variances.sort_unstable_by(f64::total_cmp);
        let Some(noisy) = variances.get((cases.len() as f64 * FULL_SHARE_QUANTILE) as usize) else { return };
        let weight = |variance: f64| (variance / noisy).clamp(LEAST_WEIGHT, 1.0);
        let total: f64 = variances.iter().copied().map(weight).sum();
        for case in cases {
            let samples = case.pair.samples_a_side();
            let share = match self.looks {
                Looks::Unknown => falling_share(samples),
                Looks::One => ONE_LOOK_SHARE,
                Looks::Several { first } if samples < 2 * first => FIRST_ROUND_SHARE,
                Looks::Several { .. } => ROUND_SHARE * (SAMPLES_WITH_ROUND_SHARE / samples as f64).min(1.0),
            };
            case.threshold = self.alpha * share * weight(case.t_test.variance.value) / total;
        }
    }

    /// The threshold for one of so many whole `suites`, whose cases have up to so many `samples` a side.
    pub fn for_suite(&self, suites: usize, samples: usize) -> f64 {
        self.alpha * WHOLE_SUITE_ALPHA_SHARE * falling_share(samples) / suites as f64
    }

    /// The threshold for the tests of counts.
    ///
    /// Most cases have too few slow samples to be significant however these fall, and need no share (Tarone 1990).
    /// And chance rarely gives several low p-values at once, so k cases may each have k shares (Benjamini and
    /// Hochberg 1995).
    pub fn for_counts(&self, cases: &[Case<'_>], kinds: &[Noise]) -> f64 {
        let alpha = self.alpha
            * COUNTS_ALPHA_SHARE
            * if matches!(self.looks, Looks::Several { .. }) { COUNTS_ROUND_SHARE } else { 1.0 };
        let (mut least, mut p_values) = (Vec::new(), Vec::new());
        for (case, noise) in cases.iter().zip(kinds) {
            if let Noise::Levels(counts) | Noise::Tailed(counts) = *noise {
                least.push(counts.least_p_value());
                p_values.extend((counts.slower_side() == 1).then(|| counts.p_value()));
            } else {
                // Had its slow samples fallen otherwise, this case would have been tested too.
                let mixed = case.levels.as_ref().filter(|levels| levels.mixed_sides() > 0);
                least.extend(case.tail.or(mixed.map(|levels| levels.counts)).map(Counts::least_p_value));
            }
        }
        least.sort_unstable_by(f64::total_cmp);
        p_values.sort_unstable_by(f64::total_cmp);
        let able_to_reach = |p_value: f64| least.partition_point(|&least| least <= p_value);
        let shares = (1..=least.len()).find(|&shares| able_to_reach(alpha / shares as f64) <= shares);
        let mut threshold = alpha / shares.unwrap_or(1) as f64;
        for (index, &p_value) in p_values.iter().enumerate() {
            if p_value * (able_to_reach(p_value).max(index + 1) as f64) < alpha * (index + 1) as f64 {
                threshold = threshold.max(p_value.next_up());
            }
        }
        threshold
    }
}

/// The share of a test that may have been run at every smaller number of `samples` too.
fn falling_share(samples: usize) -> f64 {
    (SAMPLES_WITH_FULL_SHARE / samples as f64).min(ONE_LOOK_SHARE)
}
