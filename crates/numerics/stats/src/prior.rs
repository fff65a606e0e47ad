//! What the suite as a whole says about each case's noise.
//!
//! True variances are taken to scatter, as scaled inverse chi-squares, around a smooth trend over the
//! cases' size: short kernels are noisier than long ones. Trend and scatter are fitted to the logarithms
//! of the sample variances by their moments (Smyth 2004, the `limma` model).

use statrs::function::gamma::{digamma, ln_gamma};

use crate::robust_deviation;
use crate::special::{solve_falling, trigamma};

/// With fewer cases, each stands alone.
const FEWEST_CASES: usize = 8;
/// The trend gains a degree at each of these numbers of cases.
const DEGREE_STEPS: [usize; 3] = [20, 50, 100];
/// However alike the cases look, the suite counts for no more than this many samples.
const MOST_FREEDOM: f64 = 200.0;
/// Below this, a variance is rounding error.
pub const NO_VARIANCE: f64 = 1e-24;

/// A variance, and the degrees of freedom behind it.
#[derive(Clone, Copy, Debug)]
pub struct Variance {
    pub value: f64,
    pub freedom: f64,
}

impl Variance {
    const UNKNOWN: Self = Self { value: 0.0, freedom: 0.0 };

    /// This and `other` as one estimate.
    pub fn pooled(self, other: Self) -> Self {
        let freedom = self.freedom + other.freedom;
        Self {
            value: ((self.value * self.freedom + other.value * other.freedom) / freedom).max(NO_VARIANCE),
            freedom,
        }
    }

    /// How well this prior predicts `seen`: the log of its density, up to a term that no prior affects.
    pub fn log_evidence(self, seen: Self) -> f64 {
        let all = self.pooled(seen);
        let term =
            |part: Self| ln_gamma(part.freedom / 2.0) - part.freedom / 2.0 * (part.freedom * part.value).ln();
        term(all) - term(self)
    }
}

/// The prior of each case, given every case's size and sample variance.
pub fn fit(sizes: &[f64], seen: &[Variance]) -> Vec<Variance> {
    let is_usable = |variance: &Variance| variance.value > NO_VARIANCE;
    let count = seen.iter().filter(|variance| is_usable(variance)).count();
    if count < FEWEST_CASES || 2 * count < seen.len() {
        return vec![Variance::UNKNOWN; seen.len()];
    }
    // The log of a sample variance is too low by this much, and scatters by trigamma of half its freedom.
    let bias = |freedom: f64| digamma(freedom / 2.0) - (freedom / 2.0).ln();
    let logs: Vec<f64> = seen.iter().map(|own| own.value.max(NO_VARIANCE).ln() - bias(own.freedom)).collect();
    let chance: Vec<f64> = seen.iter().map(|own| trigamma(own.freedom / 2.0)).collect();
    let weights: Vec<f64> = seen
        .iter()
        .zip(&chance)
        .map(|(own, chance)| if is_usable(own) { 1.0 / (chance + 0.2) } else { 0.0 })
        .collect();
    let basis = Basis::new(sizes, &weights, DEGREE_STEPS.iter().filter(|&&step| count >= step).count());

    // Wild cases are pulled in, so that they neither bend the trend nor loosen the prior of the rest.
    let mut trend = basis.project(&logs);
    let mut residuals = Vec::new();
    for _ in 0..3 {
        residuals = logs.iter().zip(&trend).map(|(log, trend)| log - trend).collect();
        let scale = robust_deviation(
            residuals.iter().zip(seen).filter(|(_, own)| is_usable(own)).map(|(residual, _)| residual.abs()),
        );
        residuals.iter_mut().for_each(|residual| *residual = residual.clamp(-4.0 * scale, 3.0 * scale));
        trend = basis.project(
            &trend.iter().zip(&residuals).map(|(trend, residual)| trend + residual).collect::<Vec<_>>(),
        );
    }

    let mean = |values: &[f64]| {
        values.iter().zip(&weights).map(|(value, weight)| value * weight).sum::<f64>()
            / weights.iter().sum::<f64>()
    };
    let fitted_share = basis.columns.len() as f64 / count as f64;
    let scatter = mean(&residuals.iter().map(|residual| residual * residual).collect::<Vec<_>>())
        / (1.0 - fitted_share);
    // Beyond what chance explains; plus the error of the trend itself, which matters in a small suite.
    let excess =
        (scatter - mean(&chance)).max(0.0) + fitted_share * scatter.max(mean(&chance)) + 2.0 / MOST_FREEDOM;
    let freedom = 2.0 * solve_falling(trigamma, excess);
    trend.iter().map(|trend| Variance { value: (trend + bias(freedom)).exp(), freedom }).collect()
}

/// Polynomials in the rank of the size, orthonormal under the weights. By rank, no far-off case can
/// draw the curve through itself.
struct Basis<'a> {
    columns: Vec<Vec<f64>>,
    weights: &'a [f64],
}

impl<'a> Basis<'a> {
    fn new(sizes: &[f64], weights: &'a [f64], degree: usize) -> Self {
        let mut order: Vec<usize> = (0..sizes.len()).collect();
        order.sort_by(|&a, &b| sizes[a].total_cmp(&sizes[b]));
        let mut places = vec![0.0; sizes.len()];
        order
            .iter()
            .enumerate()
            .for_each(|(rank, &case)| places[case] = (2 * rank + 1) as f64 / sizes.len() as f64 - 1.0);
        let mut basis = Self { columns: Vec::new(), weights };
        for power in 0..=degree as i32 {
            let raw: Vec<f64> = places.iter().map(|place| place.powi(power)).collect();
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
            fitted.iter_mut().zip(column).for_each(|(fitted, value)| *fitted += amount * value);
        }
        fitted
    }
}
