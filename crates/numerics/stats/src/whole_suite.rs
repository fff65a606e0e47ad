//! Tests the mean change of many cases, which shows a slowdown that is too small to see in any one of them.
//!
//! Cases that run in one process, or in one round, are fast and slow together, so their noise does not average
//! out. The n-th samples of all cases therefore count as one observation (a cluster-robust standard error).

use crate::assessment::SuiteChange;
use crate::pair::{Decision, Tolerance};
use crate::special::{Quantiles, tail};

/// What one case adds to the test.
pub struct Member<'a> {
    pub change: f64,
    /// The standard error of the change.
    pub error: f64,
    /// Half the width of the interval of the change.
    pub margin: f64,
    /// The degrees of freedom of the case's own samples.
    pub freedom: f64,
    /// How far each sample lies from its side's centre, in the order of measuring.
    pub residuals: &'a [Vec<f64>; 2],
    pub tolerance: Tolerance,
}

pub struct SuiteTest {
    change: f64,
    error: f64,
    freedom: f64,
    /// The margin if all cases' errors were one and the same, which is the most that it can be.
    widest_margin: f64,
    tolerance: Tolerance,
    cases: usize,
    /// The most samples a side that any case has.
    pub samples: usize,
}

impl SuiteTest {
    /// Returns `None` for fewer than two cases, which have their own tests.
    pub fn new(members: &[Member<'_>]) -> Option<Self> {
        if members.len() < 2 {
            return None;
        }
        let count = members.len() as f64;
        let mean = |of: fn(&Member<'_>) -> f64| members.iter().map(of).sum::<f64>() / count;
        let (shared_variance, freedom) = variance_between_runs(members);
        // A few runs can agree by chance, but the error is never below that of independent cases.
        let independent_variance = mean(|member| member.error.powi(2)) / count;
        Some(Self {
            change: mean(|member| member.change),
            error: shared_variance.max(independent_variance).sqrt(),
            freedom,
            widest_margin: mean(|member| member.margin),
            tolerance: Tolerance {
                worse: mean(|member| member.tolerance.worse),
                better: mean(|member| member.tolerance.better),
            },
            cases: members.len(),
            samples: members.iter().map(|one| one.residuals[0].len().min(one.residuals[1].len())).max()?,
        })
    }

    /// The chance that noise alone takes the mean change beyond the tolerance.
    pub fn chance_beyond_tolerance(&self) -> f64 {
        tail(self.tolerance.worse / self.error, self.freedom)
    }

    /// `threshold` is the p-value below which the change is significant.
    pub fn decide(&self, threshold: f64, quantiles: &mut Quantiles) -> SuiteChange {
        let p_value = tail(self.change.abs() / self.error, self.freedom);
        let margin = (quantiles.at(self.freedom) * self.error).min(self.widest_margin);
        SuiteChange {
            decision: Decision::of(self.change, margin, p_value < threshold, self.tolerance),
            change: self.change,
            margin,
            p_value,
            cases: self.cases,
        }
    }
}

/// The variance of the mean change, from how the runs differ, and its degrees of freedom.
fn variance_between_runs(members: &[Member<'_>]) -> (f64, f64) {
    let mut runs: [Vec<Run>; 2] = Default::default();
    let mut kept_shares = 0.0;
    for member in members {
        let counts = member.residuals.each_ref().map(|side| side.len() as f64);
        // Taking out shared levels spends degrees of freedom, and shrinks the residuals by as much.
        let kept_share = (member.freedom / (counts[0] + counts[1] - 2.0)).min(1.0);
        kept_shares += kept_share;
        for side in 0..2 {
            let (count, other_count) = (counts[side], counts[1 - side]);
            if count < 2.0 {
                continue;
            }
            // A lone sample shows no noise, so the other side's runs stand for it too.
            let weight = if other_count < 2.0 { 1.0 / count + 1.0 } else { 1.0 / count };
            let scale = (weight / (count - 1.0) / kept_share).sqrt() / members.len() as f64;
            let length = runs[side].len().max(member.residuals[side].len());
            runs[side].resize(length, Run::default());
            for (run, residual) in runs[side].iter_mut().zip(&member.residuals[side]) {
                run.residual += scale * residual;
                run.weight += scale;
            }
        }
    }
    let variance = runs.iter().flatten().map(|run| run.residual.powi(2)).sum();
    let freedom: f64 = runs.iter().map(|runs| freedom_of(runs)).sum();
    (variance, (freedom * kept_shares / members.len() as f64).max(1.0).round())
}

/// The n-th samples of all cases on one side.
#[derive(Clone, Copy, Default)]
struct Run {
    /// The weighted sum of their residuals.
    residual: f64,
    weight: f64,
}

/// Later runs hold only the cases that were still undecided, and count for less (Satterthwaite's rule).
fn freedom_of(runs: &[Run]) -> f64 {
    if runs.is_empty() {
        return 0.0;
    }
    let sum_of_powers = |power: i32| runs.iter().map(|run| run.weight.powi(power)).sum::<f64>();
    sum_of_powers(2).powi(2) / sum_of_powers(4) - 1.0
}
