//! Divides the suite's false-alarm rate among its tests.

use crate::constants::{FULL_SHARE_QUANTILE, LEAST_WEIGHT, TAIL_ALPHA_SHARE, WHOLE_SUITE_ALPHA_SHARE};
use crate::pair::Pair;
use crate::rounds::Rounds;
use crate::t_test::TTest;
use crate::tails::{Split, Tail};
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
    rounds: Rounds,
    pairs: &[Pair],
    tests: &[TTest],
    tails: &[Option<Tail>],
    suites: &[Option<SuiteTest>],
) -> Thresholds {
    let (tail, spent_on_tails) = tail_threshold(TAIL_ALPHA_SHARE * alpha, tails);
    let mut left = alpha - spent_on_tails;

    let of_suite = WHOLE_SUITE_ALPHA_SHARE * alpha / suites.iter().flatten().count() as f64;
    let mut suite_thresholds = vec![0.0; suites.len()];
    for (threshold, suite) in suite_thresholds.iter_mut().zip(suites) {
        if let Some(suite) = suite {
            *threshold = of_suite * Rounds::SmallSuite.share(suite.samples);
            // A false alarm also needs a change beyond the tolerance, which the mean of many cases rarely has.
            left -= of_suite.min(suite.chance_beyond_tolerance());
        }
    }
    Thresholds { cases: case_thresholds(left, rounds, pairs, tests), tail, suites: suite_thresholds }
}

/// The threshold that a lone tail must get below, and the number of tails that could. Most have too few slow
/// samples to do so however these fall, and need no share (Tarone 1990). `least` holds each tail's least
/// possible p-value, in rising order.
fn lone_tail_threshold(alpha: f64, least: &[f64]) -> (f64, usize) {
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

/// The threshold for tails, and the part of `alpha` that it spends.
///
/// Counts are weak evidence, so a tail in many cases would leave each too small a share. But chance rarely
/// gives several at once: k tails may each have k shares (Benjamini and Hochberg 1995).
fn tail_threshold(alpha: f64, tails: &[Option<Tail>]) -> (f64, f64) {
    let sorted = |of: fn(&Split) -> f64| {
        let mut p_values: Vec<f64> = tails.iter().flatten().flat_map(|tail| &tail.splits).map(of).collect();
        p_values.sort_unstable_by(f64::total_cmp);
        p_values
    };
    let least = sorted(Split::least_p_value);
    let (mut threshold, tested) = lone_tail_threshold(alpha, &least);
    let spent = threshold * tested as f64;
    for (index, &p_value) in sorted(Split::p_value).iter().enumerate() {
        let tested = least.partition_point(|&least| least <= p_value);
        if p_value * (tested as f64) < alpha * (index + 1) as f64 {
            threshold = threshold.max(p_value.next_up());
        }
    }
    (threshold, spent)
}

/// The p-value that each case must get below, from its noise and its samples a side.
///
/// It is Bonferroni's rule with weights. A quiet case that changes by more than the tolerance is
/// significant at any threshold, so the budget goes to the noisy ones.
fn case_thresholds(alpha: f64, rounds: Rounds, pairs: &[Pair], tests: &[TTest]) -> Vec<f64> {
    if pairs.is_empty() {
        return Vec::new();
    }
    let mut deviations: Vec<f64> = tests.iter().map(|test| test.deviation).collect();
    deviations.sort_unstable_by(f64::total_cmp);
    let noisy = deviations[(deviations.len() as f64 * FULL_SHARE_QUANTILE) as usize];
    let weights: Vec<f64> =
        tests.iter().map(|test| (test.deviation / noisy).powi(2).clamp(LEAST_WEIGHT, 1.0)).collect();
    let total: f64 = weights.iter().sum();
    let threshold =
        |(weight, pair): (&f64, &Pair)| alpha * weight / total * rounds.share(pair.samples_a_side());
    weights.iter().zip(pairs).map(threshold).collect()
}
