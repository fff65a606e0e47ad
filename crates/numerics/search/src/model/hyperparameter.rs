//! A positive number that is fitted to the results.

use super::features::Feature;
use crate::constants::fitting::{DAMPING, NEW_SLOPE_SHARE, Prior, WEIGHT_LOG_VARIANCE};

#[derive(Clone)]
pub(super) struct Hyperparameter {
    prior: Prior,
    /// The logarithm of its value over the prior's median.
    shift: f64,
    /// The value that `shift` gives. It is kept, since it is read for every group at every choice.
    value: f64,
    mean_square_slope: f64,
}

impl Hyperparameter {
    pub fn new(prior: Prior) -> Self {
        Self { prior, shift: 0.0, value: prior.median, mean_square_slope: 1.0 }
    }

    pub fn weight_of(feature: &Feature) -> Self {
        Self::new(Prior { median: feature.usual_weight, log_variance: WEIGHT_LOG_VARIANCE })
    }

    pub fn get(&self) -> f64 {
        self.value
    }

    /// Takes a step of RMSProp up the posterior, given the likelihood's slope by the logarithm.
    pub fn climb(&mut self, slope: f64, rate: f64) {
        let slope = slope - self.shift / self.prior.log_variance;
        self.mean_square_slope += NEW_SLOPE_SHARE * (slope * slope - self.mean_square_slope);
        self.shift += rate * slope / (self.mean_square_slope + DAMPING).sqrt();
        self.value = self.prior.median * self.shift.exp();
    }
}
