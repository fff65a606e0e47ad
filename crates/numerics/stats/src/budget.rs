//! Divides the suite's false-alarm rate among its tests, and among the rounds of measuring.

use crate::constants::{
    FIRST_ROUND_SHARE, FULL_SHARE_QUANTILE, LARGE_SUITE, LATER_ROUND_SHARE, LEAST_WEIGHT,
    SAMPLES_WITH_FULL_SHARE, TAIL_ALPHA_SHARE, UNKNOWN_ROUND_SHARE, WHOLE_SUITE_ALPHA_SHARE,
};
use crate::pair::Pair;
use crate::t_test::TTest;
use crate::tails::Tail;
use crate::whole_suite::SuiteTest;

/// The p-value that each test must get below.
pub struct Thresholds {
    /// For the t test of each case.
    pub cases: Vec<f64>,
    /// For any slow tail.
    pub tail: f64,
    /// For each group of cases as a whole.
    pub suites: Vec<f64>,
}

/// The tails and the whole suites take what they can use of their shares, and the cases get the rest.
pub fn divide(
    alpha: f64,
    pairs: &[Pair],
    tests: &[TTest],
    tails: &[Option<Tail>],
    suites: &[Option<SuiteTest>],
) -> Thresholds {
    let mut left = alpha;
    let (tail, tested_tails) = tail_threshold(TAIL_ALPHA_SHARE * alpha, tails);
    left -= tail * tested_tails as f64;

    let of_suite = WHOLE_SUITE_ALPHA_SHARE * alpha / suites.iter().flatten().count() as f64;
    let mut suite_thresholds = vec![0.0; suites.len()];
    for (threshold, suite) in suite_thresholds.iter_mut().zip(suites) {
        if let Some(suite) = suite {
            *threshold = of_suite * share_of_round(suite.samples, None);
            // A false alarm also needs a change beyond the tolerance, which the mean of many cases rarely has.
            left -= of_suite.min(suite.chance_beyond_tolerance());
        }
    }
    Thresholds { cases: case_thresholds(left, pairs, tests), tail, suites: suite_thresholds }
}

/// The threshold for tails, and the number of them that could get below it. Most have too few slow samples to
/// do so however these fall, and need no share (Tarone 1990).
fn tail_threshold(alpha: f64, tails: &[Option<Tail>]) -> (f64, usize) {
    let splits = tails.iter().flatten().flat_map(|tail| &tail.splits);
    let mut least: Vec<f64> = splits.map(|split| split.least_p_value()).collect();
    least.sort_unstable_by(f64::total_cmp);
    let mut shares = 1;
    loop {
        let threshold = alpha / shares as f64;
        let tested = least.partition_point(|&p_value| p_value < threshold);
        if tested <= shares {
            return (threshold, tested);
        }
        shares += 1;
    }
}

/// The p-value that each case must get below, from its noise and its samples a side.
///
/// It is Bonferroni's rule with weights. A quiet case that changes by more than the tolerance is
/// significant at any threshold, so the budget goes to the noisy ones.
fn case_thresholds(alpha: f64, pairs: &[Pair], tests: &[TTest]) -> Vec<f64> {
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
