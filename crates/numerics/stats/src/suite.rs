//! Tests every case of a suite for a change. [`assess`] lists the steps.

use crate::assessment::Assessment;
use crate::budget;
use crate::case::{Case, Judge};
use crate::jumps::{self, Jump, Jumps};
use crate::outliers::{OutlierRule, Summary};
use crate::pair::Pair;
use crate::prior;
use crate::rounds::{Look, Rounds};
use crate::shared_levels;
use crate::sides::Sides;
use crate::special::Quantiles;
use crate::t_test::TTest;
use crate::tails::Tail;
use crate::two_levels;
use crate::variance::Variance;
use crate::whole_suite::{Member, SuiteTest};

/// Compares each pair, and each group of them together. With nothing changed, anything is called worse in about
/// `alpha` of suites at most.
///
/// Each value must be an independent sample; see [`process_value`](crate::process_value). Values must be in
/// the order of measuring, since the n-th samples of all cases are taken to share noise.
pub fn assess(pairs: &[Pair], alpha: f64, look: Look) -> Assessment {
    let mut outlier_rule = OutlierRule::new();
    let mut quantiles = Quantiles::new(alpha / 2.0);

    let sides = shared_levels::take_out(pairs, alpha);
    let (summaries, rough_priors) = limit_outliers(&sides, &mut outlier_rule);
    let priors = share_noise_level(&sides, &summaries);
    let mut tests = run_t_tests(pairs, &summaries, &priors);
    two_levels::correct(&mut tests, &sides, &summaries, alpha);
    let margins: Vec<f64> = tests.iter().map(|test| quantiles.at(test.freedom) * test.error).collect();
    let tails: Vec<Option<Tail>> =
        pairs.iter().zip(&summaries).map(|(pair, summary)| Tail::find(pair, summary.reach)).collect();
    let suite_tests = test_whole_suites(pairs, &summaries, &tests, &margins);
    let thresholds = budget::divide(alpha, Rounds::of(pairs, look), pairs, &tests, &tails, &suite_tests);

    let cases: Vec<Case<'_>> = (0..pairs.len())
        .map(|index| Case {
            pair: &pairs[index],
            sides: &sides[index],
            summary: &summaries[index],
            rough_prior: rough_priors[index],
            prior: priors[index],
            test: &tests[index],
            margin: margins[index],
            tail: tails[index].as_ref(),
            threshold: thresholds.cases[index],
        })
        .collect();
    let jumps = find_jumps(&cases, &mut outlier_rule, alpha);
    let judge = Judge { jumps, tail_threshold: thresholds.tail, cases: cases.len(), alpha };

    let mut suites = Vec::with_capacity(suite_tests.len());
    for (test, &threshold) in suite_tests.iter().zip(&thresholds.suites) {
        suites.push(test.as_ref().map(|test| test.decide(threshold, &mut quantiles)));
    }
    Assessment { cases: cases.iter().map(|case| judge.assess(case)).collect(), suites }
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

fn test_whole_suites(
    pairs: &[Pair],
    summaries: &[Summary],
    tests: &[TTest],
    margins: &[f64],
) -> Vec<Option<SuiteTest>> {
    let mut groups: Vec<Vec<Member<'_>>> = Vec::new();
    for (index, &Pair { group, .. }) in pairs.iter().enumerate() {
        groups.resize_with(groups.len().max(group + 1), Vec::new);
        groups[group].push(Member {
            change: summaries[index].change(),
            error: tests[index].error,
            margin: margins[index],
            freedom: summaries[index].variance.freedom,
            residuals: &summaries[index].residuals,
            tolerance: pairs[index].tolerance,
        });
    }
    groups.iter().map(|members| SuiteTest::new(members)).collect()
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
        let odds = jumps::odds(case.pair.counts());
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
