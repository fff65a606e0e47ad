//! What the suite as a whole says about each case's noise.
//!
//! True variances are taken to scatter, as scaled inverse chi-squares, around a smooth trend over the
//! cases' size: short kernels are noisier than long ones. Trend and scatter are fitted to the logarithms
//! of the sample variances by their moments (Smyth 2004, the `limma` model).

use statrs::function::gamma::digamma;

use crate::constants::{
    ASSUMED_SCATTER, FEWEST_CASES_TO_SHARE, LEAST_NOISY_SHARE, MOST_DEVIATIONS_ABOVE_TREND,
    MOST_DEVIATIONS_BELOW_TREND, MOST_PRIOR_FREEDOM, NO_VARIANCE, TREND_DEGREE_STEPS, TREND_REFITS,
};
use crate::robust::robust_deviation;
use crate::special::{solve_falling, trigamma};
use crate::variance::Variance;

/// The prior of each case, given every case's size and sample variance.
pub fn fit(sizes: &[f64], seen: &[Variance]) -> Vec<Variance> {
    let noisy_cases = seen.iter().filter(|variance| has_noise(variance)).count();
    if noisy_cases < FEWEST_CASES_TO_SHARE || (noisy_cases as f64) < LEAST_NOISY_SHARE * seen.len() as f64 {
        return vec![Variance::UNKNOWN; seen.len()];
    }
    let logs: Vec<f64> =
        seen.iter().map(|own| own.value.max(NO_VARIANCE).ln() - log_bias(own.freedom)).collect();
    // The logarithm of a sample variance scatters by this much through sampling alone.
    let sampling_scatter: Vec<f64> = seen.iter().map(|own| trigamma(own.freedom / 2.0)).collect();
    let weights: Vec<f64> = seen
        .iter()
        .zip(&sampling_scatter)
        .map(|(own, scatter)| if has_noise(own) { 1.0 / (scatter + ASSUMED_SCATTER) } else { 0.0 })
        .collect();
    let degree = TREND_DEGREE_STEPS.iter().filter(|&&step| noisy_cases >= step).count();
    let basis = Basis::new(sizes, &weights, degree);
    let (trend, residuals) = fit_trend(&basis, &logs, seen);

    let fitted_share = basis.columns.len() as f64 / noisy_cases as f64;
    let squares: Vec<f64> = residuals.iter().map(|residual| residual * residual).collect();
    let scatter = weighted_mean(&squares, &weights) / (1.0 - fitted_share);
    let by_sampling = weighted_mean(&sampling_scatter, &weights);
    let between_cases = (scatter - by_sampling).max(0.0);
    // The error of the trend itself matters in a small suite.
    let of_trend = fitted_share * scatter.max(by_sampling);
    let freedom = 2.0 * solve_falling(trigamma, between_cases + of_trend + 2.0 / MOST_PRIOR_FREEDOM);
    trend.iter().map(|trend| Variance { value: (trend + log_bias(freedom)).exp(), freedom }).collect()
}

fn has_noise(variance: &Variance) -> bool {
    variance.value > NO_VARIANCE
}

/// The expected error of the logarithm of a sample variance, which is negative.
fn log_bias(freedom: f64) -> f64 {
    digamma(freedom / 2.0) - (freedom / 2.0).ln()
}

fn weighted_mean(values: &[f64], weights: &[f64]) -> f64 {
    values.iter().zip(weights).map(|(value, weight)| value * weight).sum::<f64>()
        / weights.iter().sum::<f64>()
}

/// The trend at each case, and each case's residual. Extreme residuals are clipped, so that they neither bend
/// the trend nor loosen the prior of the rest.
fn fit_trend(basis: &Basis<'_>, logs: &[f64], seen: &[Variance]) -> (Vec<f64>, Vec<f64>) {
    let mut trend = basis.project(logs);
    let mut residuals = Vec::new();
    for _ in 0..TREND_REFITS {
        residuals = logs.iter().zip(&trend).map(|(log, trend)| log - trend).collect();
        let deviation = robust_deviation(
            residuals.iter().zip(seen).filter(|(_, own)| has_noise(own)).map(|(residual, _)| residual.abs()),
        );
        for residual in &mut residuals {
            *residual = residual
                .clamp(-MOST_DEVIATIONS_BELOW_TREND * deviation, MOST_DEVIATIONS_ABOVE_TREND * deviation);
        }
        let clipped: Vec<f64> =
            trend.iter().zip(&residuals).map(|(trend, residual)| trend + residual).collect();
        trend = basis.project(&clipped);
    }
    (trend, residuals)
}

/// Polynomials in the rank of the size, orthonormal under the weights. Using the rank keeps a case of
/// extreme size from drawing the curve through itself.
struct Basis<'a> {
    columns: Vec<Vec<f64>>,
    weights: &'a [f64],
}

impl<'a> Basis<'a> {
    fn new(sizes: &[f64], weights: &'a [f64], degree: usize) -> Self {
        let mut order: Vec<usize> = (0..sizes.len()).collect();
        order.sort_by(|&a, &b| sizes[a].total_cmp(&sizes[b]));
        // The ranks are spread evenly between -1 and 1.
        let mut positions = vec![0.0; sizes.len()];
        for (rank, &case) in order.iter().enumerate() {
            positions[case] = (2 * rank + 1) as f64 / sizes.len() as f64 - 1.0;
        }
        let mut basis = Self { columns: Vec::new(), weights };
        for power in 0..=degree as i32 {
            let raw: Vec<f64> = positions.iter().map(|position| position.powi(power)).collect();
            let own: Vec<f64> = raw.iter().zip(basis.project(&raw)).map(|(raw, known)| raw - known).collect();
            let length = basis.dot(&own, &own).sqrt();
            basis.columns.push(own.iter().map(|value| value / length).collect());
        }
        basis
    }

    fn dot(&self, a: &[f64], b: &[f64]) -> f64 {
        a.iter().zip(b).zip(self.weights).map(|((a, b), weight)| a * b * weight).sum()
    }

    /// The weighted least-squares fit to `values`.
    fn project(&self, values: &[f64]) -> Vec<f64> {
        let mut fitted = vec![0.0; values.len()];
        for column in &self.columns {
            let amount = self.dot(column, values);
            for (fitted, value) in fitted.iter_mut().zip(column) {
                *fitted += amount * value;
            }
        }
        fitted
    }
}
