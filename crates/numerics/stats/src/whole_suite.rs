//! Tests the mean change of many cases, which shows a slowdown that is too small to see in any one of them.

use crate::assessment::SuiteChange;
use crate::budget::Budget;
use crate::case::Case;
use crate::pair::{Decision, Tolerance};
use crate::robust::{mean, median};
use crate::special::{Quantiles, tail};

/// The change of each group, by its number. A group of one case has none, since that case has its own test.
pub fn assess(cases: &[Case<'_>], budget: &Budget, quantiles: &mut Quantiles) -> Vec<Option<SuiteChange>> {
    let mut groups: Vec<Vec<&Case<'_>>> = Vec::new();
    for case in cases {
        groups.resize_with(groups.len().max(case.pair.group + 1), Vec::new);
        groups[case.pair.group].push(case);
    }
    let suites = groups.iter().filter(|members| members.len() > 1).count();
    let mut assess_group = |members: &[&Case<'_>]| {
        let mean_of = |of: fn(&Case<'_>) -> f64| mean(members.iter().map(|case| of(case)));
        let change = mean_of(|case| case.summary.change());
        // A few runs can agree by chance, but the error is never below that of independent cases.
        let independent = mean_of(|case| case.t_test.error.powi(2)) / members.len() as f64;
        let error = variance_between_runs(members).max(independent).sqrt();
        let freedom = median(members.iter().map(|case| case.summary.variance.freedom));
        // The margin is widest if all cases' errors are one and the same.
        let widest =
            mean(members.iter().map(|case| quantiles.at(case.t_test.variance.freedom) * case.t_test.error));
        let margin = (quantiles.at(freedom) * error).min(widest);
        let p_value = tail(change.abs() / error, freedom);
        let samples = members.iter().map(|case| case.pair.samples_a_side()).max().unwrap_or(1);
        let tolerance = Tolerance {
            worse: mean_of(|case| case.pair.tolerance.worse),
            better: mean_of(|case| case.pair.tolerance.better),
        };
        let decision = Decision::of(change, margin, p_value < budget.for_suite(suites, samples), tolerance);
        SuiteChange { decision, change, margin, cases: members.len() }
    };
    groups.iter().map(|members| (members.len() > 1).then(|| assess_group(members))).collect()
}

/// The variance of the mean change. Cases that run in one process, or in one round, are fast and slow together, so
/// the n-th samples of all cases count as one observation (a cluster-robust standard error).
fn variance_between_runs(members: &[&Case<'_>]) -> f64 {
    let mut runs: [Vec<f64>; 2] = Default::default();
    for Case { summary, .. } in members {
        // Scaled by this, the squares of a case's residuals add up to the variance of its change.
        let scale = (summary.variance_factor(0.0) / summary.variance.freedom).sqrt() / members.len() as f64;
        for (side, values) in summary.values.iter().enumerate() {
            runs[side].resize(runs[side].len().max(values.len()), 0.0);
            for (index, value) in values.iter().enumerate() {
                if summary.set_aside[side].binary_search(&index).is_err() {
                    runs[side][index] += scale * (value - summary.centres[side]);
                }
            }
        }
    }
    runs.iter().flatten().map(|run| run * run).sum()
}
