//! Tests every case of a suite for a change. [`compare`] lists the steps.

use crate::budget;
use crate::constants::ROUNDING_SLACK;
use crate::jumps::{self, Jump, Jumps};
use crate::outliers::{OutlierRule, Summary};
use crate::pair::{Comparison, Decision, Pair, Tolerance};
use crate::prior;
use crate::shared_levels;
use crate::sides::Sides;
use crate::special::Quantiles;
use crate::t_test::TTest;
use crate::variance::Variance;

/// Compares each pair, so that with nothing changed any is called worse in about `alpha` of suites at most.
pub fn compare(pairs: &[Pair], alpha: f64) -> Vec<Comparison> {
    let mut outlier_rule = OutlierRule::new();

    let sides = shared_levels::take_out(pairs);
    let (summaries, rough_priors) = limit_outliers(&sides, &mut outlier_rule);
    let priors = share_noise_level(&sides, &summaries);
    let tests = run_t_tests(pairs, &summaries, &priors);
    let thresholds = budget::thresholds(alpha, pairs, &tests);

    let cases: Vec<Case<'_>> = (0..pairs.len())
        .map(|index| Case {
            pair: &pairs[index],
            sides: &sides[index],
            summary: &summaries[index],
            rough_prior: rough_priors[index],
            prior: priors[index],
            test: &tests[index],
            threshold: thresholds[index],
        })
        .collect();
    let jumps = find_jumps(&cases, &mut outlier_rule, alpha);
    decide(&cases, &jumps, alpha)
}

/// What the steps up to the budget have found for one case.
struct Case<'a> {
    pair: &'a Pair,
    sides: &'a Sides,
    summary: &'a Summary,
    /// The suite's estimate of this case's noise before outliers were limited.
    rough_prior: Variance,
    /// The suite's estimate of this case's noise after that.
    prior: Variance,
    test: &'a TTest,
    /// The p-value below which the change is significant.
    threshold: f64,
}

impl Case<'_> {
    fn is_significant(&self) -> bool {
        self.test.p_value < self.threshold
    }
}

/// Summarises each case. Also returns the rough estimates of the noise by which outliers were recognised.
fn limit_outliers(sides: &[Sides], rule: &mut OutlierRule) -> (Vec<Summary>, Vec<Variance>) {
    let variances: Vec<Variance> = sides.iter().map(Sides::rough_variance).collect();
    let rough_priors = prior::fit(&sizes(sides), &variances);
    let mut summaries = Vec::with_capacity(sides.len());
    for (index, sides) in sides.iter().enumerate() {
        summaries.push(rule.summarise(sides, rough_priors[index].pooled(variances[index])));
    }
    (summaries, rough_priors)
}

/// The variance that the suite as a whole expects of each case.
fn share_noise_level(sides: &[Sides], summaries: &[Summary]) -> Vec<Variance> {
    let variances: Vec<Variance> = summaries.iter().map(|summary| summary.variance).collect();
    prior::fit(&sizes(sides), &variances)
}

fn sizes(sides: &[Sides]) -> Vec<f64> {
    sides.iter().map(Sides::size).collect()
}

fn run_t_tests(pairs: &[Pair], summaries: &[Summary], priors: &[Variance]) -> Vec<TTest> {
    let test = |index: usize| TTest::new(&summaries[index], priors[index], pairs[index].samples_a_side());
    (0..pairs.len()).map(test).collect()
}

/// Finds the cases that are not significant, but would be if their lowest samples were the old ones.
fn find_jumps(cases: &[Case<'_>], rule: &mut OutlierRule, alpha: f64) -> Jumps {
    let mut found = Vec::new();
    let mut significant_changes = Vec::new();
    for case in cases {
        if case.is_significant() {
            significant_changes.push(case.summary.change());
            continue;
        }
        let odds = jumps::odds(case.pair);
        if !jumps::can_matter(odds, cases.len(), alpha) {
            continue;
        }
        let sorted = case.sides.split_by_value();
        let summary = rule.summarise(&sorted, case.rough_prior.pooled(sorted.rough_variance()));
        if TTest::new(&summary, case.prior, case.pair.samples_a_side()).p_value < case.threshold {
            found.push(Jump { size: summary.change(), odds });
        }
    }
    Jumps::new(found, significant_changes, alpha)
}

fn decide(cases: &[Case<'_>], jumps: &Jumps, alpha: f64) -> Vec<Comparison> {
    let mut quantiles = Quantiles::new(alpha / 2.0);
    let mut comparisons = Vec::with_capacity(cases.len());
    for case in cases {
        let change = case.summary.change();
        let mut margin = quantiles.at(case.test.freedom) * case.test.error;
        let mut p_value = case.test.p_value;
        let mut is_significant = case.is_significant();
        if is_significant && let Some(by_chance) = jumps.explain(change, jumps::odds(case.pair)) {
            // The whole change may be one jump, so the interval must reach to zero.
            is_significant = false;
            margin = margin.max(change.abs());
            p_value = p_value.max(by_chance / cases.len() as f64);
        }
        comparisons.push(Comparison {
            decision: decision(change, margin, is_significant, case.pair.tolerance),
            centres: case.summary.centres,
            margin,
            p_value,
            outliers: case.summary.outliers,
        });
    }
    comparisons
}

fn decision(change: f64, margin: f64, is_significant: bool, tolerance: Tolerance) -> Decision {
    if is_significant && change > tolerance.worse + ROUNDING_SLACK {
        Decision::Worse
    } else if is_significant && change < -tolerance.better - ROUNDING_SLACK {
        Decision::Better
    } else if change + margin > tolerance.worse + ROUNDING_SLACK {
        Decision::Undecided
    } else {
        Decision::Same
    }
}
