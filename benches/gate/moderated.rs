//! The plain moderated t test (Smyth 2004), written apart from the gate's so that it is a peer.
//!
//! Variances are shrunk toward a cubic trend over the log time. Each look gets all of alpha, divided by
//! Bonferroni's rule. Nothing resists outliers.

use gpupipe_stats::{Decision, Pair};
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::function::gamma::digamma;

use crate::suites::Verdicts;

const ALPHA: f64 = 0.05;

struct Case {
    size: f64,
    change: f64,
    variance: f64,
    freedom: f64,
}

pub fn t_test(pairs: &[Pair]) -> Verdicts {
    let cases: Vec<Case> = pairs.iter().map(summarise).collect();
    let logs: Vec<f64> =
        cases.iter().map(|case| case.variance.max(1e-12).ln() - log_bias(case.freedom)).collect();
    let trend = fit_cubic(&cases.iter().map(|case| case.size).collect::<Vec<_>>(), &logs);
    let scatter: Vec<f64> = (0..cases.len())
        .map(|index| (logs[index] - trend[index]).powi(2) - trigamma(cases[index].freedom / 2.0))
        .collect();
    let scatter = mean(&scatter);
    let fits = |freedom: &f64| trigamma(freedom / 2.0) <= scatter;
    let prior_freedom = (1..2000).map(|tenths| f64::from(tenths) / 10.0).find(fits).unwrap_or(200.0);

    let decide = |((pair, case), trend): ((&Pair, &Case), &f64)| {
        let prior = (trend + log_bias(prior_freedom)).exp();
        let freedom = prior_freedom + case.freedom;
        let variance = (prior_freedom * prior + case.freedom * case.variance) / freedom;
        let error = (2.0 * variance / pair.values[0].len() as f64).sqrt();
        let noise = StudentsT::new(0.0, error, freedom).expect("the error and the freedom are positive");
        if case.change > pair.tolerance.worse && noise.sf(case.change) < ALPHA / pairs.len() as f64 {
            Decision::Worse
        } else if noise.sf(pair.tolerance.worse - case.change) > ALPHA / 2.0 {
            Decision::Undecided
        } else {
            Decision::Same
        }
    };
    Verdicts::of_cases(pairs.iter().zip(&cases).zip(&trend).map(decide).collect())
}

fn summarise(pair: &Pair) -> Case {
    let means = pair.values.each_ref().map(|side| mean(side));
    let squares =
        |side: usize| pair.values[side].iter().map(|value| (value - means[side]).powi(2)).sum::<f64>();
    let freedom = (2 * pair.values[0].len() - 2) as f64;
    Case {
        size: means[0],
        change: means[1] - means[0],
        variance: (squares(0) + squares(1)) / freedom,
        freedom,
    }
}

/// The least-squares cubic at each of `xs`, by projecting on orthogonal polynomials.
fn fit_cubic(xs: &[f64], ys: &[f64]) -> Vec<f64> {
    let mut columns: Vec<Vec<f64>> = Vec::new();
    for power in 0..=3 {
        let raw: Vec<f64> = xs.iter().map(|x| x.powi(power)).collect();
        let known = project(&raw, &columns);
        columns.push(raw.iter().zip(known).map(|(raw, known)| raw - known).collect());
    }
    project(ys, &columns)
}

fn project(values: &[f64], columns: &[Vec<f64>]) -> Vec<f64> {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let mut fitted = vec![0.0; values.len()];
    for column in columns {
        let amount = dot(column, values) / dot(column, column);
        for (fitted, value) in fitted.iter_mut().zip(column) {
            *fitted += amount * value;
        }
    }
    fitted
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn log_bias(freedom: f64) -> f64 {
    digamma(freedom / 2.0) - (freedom / 2.0).ln()
}

fn trigamma(x: f64) -> f64 {
    const STEP: f64 = 1e-4;
    (digamma(x + STEP) - digamma(x - STEP)) / (2.0 * STEP)
}
