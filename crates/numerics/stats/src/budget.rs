//! Divides the suite's false-alarm rate among its cases, and among the rounds of measuring each.

use crate::constants::{
    FIRST_ROUND_SHARE, FULL_SHARE_QUANTILE, LARGE_SUITE, LATER_ROUND_SHARE, LEAST_WEIGHT,
    SAMPLES_WITH_FULL_SHARE, UNKNOWN_ROUND_SHARE,
};
use crate::pair::Pair;
use crate::t_test::TTest;

/// The p-value that each case must get below, from its noise and its samples a side.
///
/// It is Bonferroni's rule with weights. A quiet case that changes by more than the tolerance is
/// significant at any threshold, so the budget goes to the noisy ones.
pub fn thresholds(alpha: f64, pairs: &[Pair], tests: &[TTest]) -> Vec<f64> {
    if pairs.is_empty() {
        return Vec::new();
    }
    let mut deviations: Vec<f64> = tests.iter().map(|test| test.deviation).collect();
    deviations.sort_unstable_by(f64::total_cmp);
    let noisy = deviations[(deviations.len() as f64 * FULL_SHARE_QUANTILE) as usize];
    let weights: Vec<f64> =
        tests.iter().map(|test| (test.deviation / noisy).powi(2).clamp(LEAST_WEIGHT, 1.0)).collect();
    let total: f64 = weights.iter().sum();
    let first_round =
        if pairs.len() >= LARGE_SUITE { pairs.iter().map(Pair::samples_a_side).min() } else { None };
    weights
        .iter()
        .zip(pairs)
        .map(|(weight, pair)| alpha * weight / total * share_of_round(pair.samples_a_side(), first_round))
        .collect()
}

/// A case that is measured again gets another chance of a false alarm in each round, and no state is kept
/// between rounds. So its share falls with the number of samples, fast enough that the rounds at
/// 5, 10, ... 30 together stay within the budget; `make bench` checks that by simulation. Where the number of
/// samples in the `first_round` is known, the share can fall more slowly.
fn share_of_round(samples: usize, first_round: Option<usize>) -> f64 {
    let fall = (SAMPLES_WITH_FULL_SHARE / samples as f64).min(1.0);
    match first_round {
        Some(first_round) if samples == first_round => FIRST_ROUND_SHARE * fall.sqrt(),
        Some(_) => LATER_ROUND_SHARE * fall.sqrt(),
        None => UNKNOWN_ROUND_SHARE * fall,
    }
}
