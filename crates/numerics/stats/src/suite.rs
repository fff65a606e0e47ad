//! Tests every case of a suite for a change. [`assess`] lists the steps.

use crate::assessment::Assessment;
use crate::budget::Budget;
use crate::case::Case;
use crate::counts::Levels;
use crate::noise::{Jumps, Noise};
use crate::pair::Pair;
use crate::prior;
use crate::shared_levels;
use crate::special::Quantiles;
use crate::summary::{OutlierRule, Summary};
use crate::t_test::TTest;
use crate::whole_suite;

/// Compares each pair, and each group of them together. With nothing changed, anything is called worse in about
/// `alpha` of suites at most, even if the undecided cases get more samples and are assessed again.
///
/// Each value must be an independent sample; see [`process_value`](crate::process_value). Values must be in
/// the order of measuring, since the n-th samples of all cases are taken to share noise.
pub fn assess(pairs: &[Pair], alpha: f64) -> Assessment {
    let mut outlier_rule = OutlierRule::new();
    let summaries: Vec<Summary> =
        shared_levels::take_out(pairs).map(|(values, spent)| outlier_rule.summarise(values, spent)).collect();
    let priors = prior::fit(&summaries);
    let mut cases: Vec<Case<'_>> = (pairs.iter().zip(&summaries).zip(priors))
        .map(|((pair, summary), prior)| Case {
            pair,
            summary,
            prior,
            t_test: TTest::new(summary, prior),
            levels: Levels::find(summary),
            tail: crate::counts::find_tail(summary, pair.tolerance.worse),
            threshold: 0.0,
        })
        .collect();
    let budget = Budget::new(alpha, pairs);
    budget.set_thresholds(&mut cases);

    let jumps = Jumps::of(&cases, alpha);
    let kinds: Vec<Noise> = cases.iter().map(|case| Noise::of(case, &jumps)).collect();
    let count_threshold = budget.for_counts(&cases, &kinds);

    let mut quantiles = Quantiles::new(alpha / 2.0);
    let decide =
        |(case, noise): (&Case<'_>, Noise)| case.decide(noise, count_threshold, alpha, &mut quantiles);
    Assessment {
        cases: cases.iter().zip(kinds).map(decide).collect(),
        suites: whole_suite::assess(&cases, &budget, &mut quantiles),
    }
}
