//! What the suite as a whole says about each case's noise.
//!
//! True variances are taken to scatter, as scaled inverse chi-squares, around those of the cases of about the same
//! size: short kernels are noisier than long ones. Level and scatter are fitted to the logarithms of the sample
//! variances by their moments (Smyth 2004, the `limma` model).

use statrs::function::gamma::digamma;

use crate::constants::{FEWEST_CASES_TO_SHARE, MOST_SCATTER_DEVIATIONS, NEIGHBOURS, NO_VARIANCE};
use crate::robust::{mean, robust_deviation};
use crate::special::{solve_falling, trigamma};
use crate::summary::{Summary, Variance};

/// The prior of each case. It has no degrees of freedom where the suite says nothing.
pub fn fit(cases: &[Summary]) -> Vec<Variance> {
    let size = |case: &Summary| case.centres[0];
    let mut noisy: Vec<&Summary> = cases.iter().filter(|case| case.variance.value > NO_VARIANCE).collect();
    // A minority of cases with noise is not typical of the suite.
    if noisy.len() < FEWEST_CASES_TO_SHARE.max(cases.len() / 2) {
        return vec![Variance { value: 0.0, freedom: 0.0 }; cases.len()];
    }
    noisy.sort_by(|a, b| size(a).total_cmp(&size(b)));
    let mut logs: Vec<f64> =
        noisy.iter().map(|case| case.variance.value.ln() - log_bias(case.variance.freedom)).collect();

    // Extreme cases are drawn in, so that they neither bend the trend nor loosen the prior of the rest.
    let trend = running_mean(&logs);
    let deviation = robust_deviation(logs.iter().zip(&trend).map(|(log, trend)| (log - trend).abs()));
    let limit = MOST_SCATTER_DEVIATIONS * deviation;
    for (log, trend) in logs.iter_mut().zip(trend) {
        *log = log.clamp(trend - limit, trend + limit);
    }

    let trend = running_mean(&logs);
    // Each case is a part of its own trend, which is itself unsure. Both make the residuals too small.
    let neighbours = NEIGHBOURS.min(logs.len()) as f64;
    let squares = mean(logs.iter().zip(&trend).map(|(log, trend)| (log - trend).powi(2)));
    let by_sampling = mean(noisy.iter().map(|case| trigamma(case.variance.freedom / 2.0)));
    let scatter = (squares * neighbours / (neighbours - 1.0)).max(by_sampling) * (1.0 + 1.0 / neighbours);
    let freedom = 2.0 * solve_falling(trigamma, scatter - by_sampling);

    let (sizes, bias): (Vec<f64>, f64) = (noisy.into_iter().map(size).collect(), log_bias(freedom));
    let rank = |case: &Summary| sizes.partition_point(|&other| other < size(case)).min(sizes.len() - 1);
    cases.iter().map(|case| Variance { value: (trend[rank(case)] + bias).exp(), freedom }).collect()
}

/// The expected error of the logarithm of a sample variance, which is negative.
fn log_bias(freedom: f64) -> f64 {
    digamma(freedom / 2.0) - (freedom / 2.0).ln()
}

fn running_mean(values: &[f64]) -> Vec<f64> {
    let width = NEIGHBOURS.min(values.len());
    let start = |index: usize| index.saturating_sub(width / 2).min(values.len() - width);
    (0..values.len()).map(|index| mean(values[start(index)..][..width].iter().copied())).collect()
}
