//! An estimate of a variance, and how two are combined.

use statrs::function::gamma::ln_gamma;

use crate::constants::NO_VARIANCE;

/// A variance, and the degrees of freedom behind it.
#[derive(Clone, Copy, Debug)]
pub struct Variance {
    pub value: f64,
    pub freedom: f64,
}

impl Variance {
    pub const UNKNOWN: Self = Self { value: 0.0, freedom: 0.0 };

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
