//! Student's distribution and the trigamma function.

use std::collections::HashMap;

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::function::erf::erfc_inv;

use crate::constants::{BISECTION_BOUNDS, BISECTION_STEPS, TRIGAMMA_SERIES_FROM};

/// The chance that Student's t with `freedom` degrees exceeds `t`.
pub fn tail(t: f64, freedom: f64) -> f64 {
    StudentsT::new(0.0, 1.0, freedom).map_or(f64::NAN, |student| student.sf(t))
}

/// The inverse of [`tail`] for one chance below a half. Results are kept, since a suite needs few distinct ones.
///
/// It bisects, since statrs's `inverse_cdf` is eight times too small at one degree of freedom and the least alpha.
pub struct Quantiles {
    chance: f64,
    known: HashMap<u64, f64>,
}

impl Quantiles {
    pub fn new(chance: f64) -> Self {
        Self { chance, known: HashMap::new() }
    }

    pub fn at(&mut self, freedom: f64) -> f64 {
        *self
            .known
            .entry(freedom.to_bits())
            .or_insert_with(|| solve_falling(|t| tail(t, freedom), self.chance))
    }
}

/// The value that normal noise exceeds with this `chance`, in deviations.
pub fn normal_quantile(chance: f64) -> f64 {
    std::f64::consts::SQRT_2 * erfc_inv(2.0 * chance)
}

/// About the quantile of Student's t that matches the `normal` one, by the Cornish-Fisher expansion.
pub fn rough_t_quantile(normal: f64, freedom: f64) -> f64 {
    let square = normal * normal;
    let first = (square + 1.0) / 4.0;
    let second = (5.0 * square * square + 16.0 * square + 3.0) / 96.0;
    normal * (1.0 + first / freedom + second / freedom.powi(2))
}

/// The variance of the logarithm of a gamma variable of shape `x`.
pub fn trigamma(x: f64) -> f64 {
    if x < TRIGAMMA_SERIES_FROM {
        return x.powi(-2) + trigamma(x + 1.0);
    }
    // The coefficients of this asymptotic series are the Bernoulli numbers.
    x.recip() + x.powi(-2) / 2.0 + x.powi(-3) / 6.0 - x.powi(-5) / 30.0 + x.powi(-7) / 42.0
}

/// The positive x at which the falling function `f` equals `target`.
pub fn solve_falling(f: impl Fn(f64) -> f64, target: f64) -> f64 {
    let (mut low, mut high) = BISECTION_BOUNDS;
    for _ in 0..BISECTION_STEPS {
        let middle = (low * high).sqrt();
        if f(middle) > target { low = middle } else { high = middle }
    }
    high
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_agree_with_the_tables() {
        assert!((Quantiles::new(0.025).at(10.0) - 2.228_138_85).abs() < 1e-7);
        assert!((rough_t_quantile(normal_quantile(0.025), 10.0) - 2.228).abs() < 0.01);
        assert!((tail(-1.0, 1.0) - 0.75).abs() < 1e-12);
        assert!((trigamma(1.0) - std::f64::consts::PI.powi(2) / 6.0).abs() < 1e-7);
    }

    #[test]
    fn the_quantile_of_the_least_alpha_is_accurate() {
        // With one degree of freedom, the quantile is a cotangent.
        let exact = (std::f64::consts::PI * 5e-10).tan().recip();
        assert!((Quantiles::new(5e-10).at(1.0) / exact - 1.0).abs() < 1e-6);
    }
}
