//! Maps a metric's values to the logarithms that the statistics work on, in which higher is worse.

use stats::Tolerance;

use crate::metric::Metric;

/// A value below this share of the offset is a 0 that came back from its logarithm with a rounding error.
const ROUNDING_SHARE: f64 = 1e-9;

/// The mapping for the values of one case.
pub struct Scale {
    sign: f64,
    /// Zero has no logarithm. Where some value is 0, as a count of allocations may be, the smallest positive
    /// value is added to all.
    offset: f64,
}

impl Scale {
    /// A scale on which all of `values` have a logarithm.
    pub fn new<'a>(metric: &Metric, values: impl Iterator<Item = &'a f64> + Clone) -> Self {
        let offset = if values.clone().any(|&value| value == 0.0) {
            values.copied().filter(|&value| value > 0.0).min_by(f64::total_cmp).unwrap_or(1.0)
        } else {
            0.0
        };
        Self { sign: metric.sign(), offset }
    }

    /// `percent` of the typical one of `values`. The offset shrinks every ratio, so it must shrink this too.
    pub fn tolerance(&self, percent: f64, values: &[f64]) -> Tolerance {
        let typical = if self.offset > 0.0 { stats::median(values.iter().copied()) } else { 1.0 };
        Tolerance::of_percent(percent * (typical / (typical + self.offset)), self.sign < 0.0)
    }

    /// The signed logarithm of each value.
    pub fn to_logs(&self, values: &[f64]) -> Vec<f64> {
        values.iter().map(|value| self.sign * (value + self.offset).min(f64::MAX).ln()).collect()
    }

    /// The value that has this signed logarithm.
    pub fn to_value(&self, log: f64) -> f64 {
        let value = (self.sign * log).exp() - self.offset;
        if value < self.offset * ROUNDING_SHARE { 0.0 } else { value }
    }

    /// The lowest and the highest value within `margin` of `log`.
    pub fn to_range(&self, log: f64, margin: f64) -> [f64; 2] {
        [self.to_value(log - self.sign * margin), self.to_value(log + self.sign * margin)]
    }
}
