//! A moderated t test: a case's own variance is pooled with what the suite expects of it.

use crate::constants::{
    FREEDOM_PER_SQUARED_SAMPLE, NOISY_CASE_FREEDOM, NOISY_CASE_ODDS, NOISY_CASE_THRESHOLD,
    NOISY_CASE_VARIANCE_RATIO,
};
use crate::outliers::Summary;
use crate::special::tail;
use crate::variance::Variance;

pub struct TTest {
    /// The standard deviation of one sample.
    pub deviation: f64,
    /// The standard error of the difference between the sides.
    pub error: f64,
    /// The degrees of freedom.
    pub freedom: f64,
    /// The one-sided p-value, in the direction of the change.
    pub p_value: f64,
}

impl TTest {
    /// A case that is far noisier than its peers must not borrow their low variance. So the test is run both
    /// for a typical and for a noisy case, and the two are mixed by how well each explains the samples.
    pub fn new(summary: &Summary, prior: Variance, samples: usize) -> Self {
        let typical = Self::with_prior(summary, prior, samples);
        if prior.freedom == 0.0 {
            return typical;
        }
        let noisy_prior =
            Variance { value: prior.value * NOISY_CASE_VARIANCE_RATIO, freedom: NOISY_CASE_FREEDOM };
        let noisy = Self::with_prior(summary, noisy_prior, samples);

        let evidence_for_typical =
            (prior.log_evidence(summary.variance) - noisy_prior.log_evidence(summary.variance)).exp();
        let chance_of_noisy = 1.0 / (1.0 + evidence_for_typical / NOISY_CASE_ODDS);
        let mix = |typical: f64, noisy: f64| typical + chance_of_noisy * (noisy - typical);
        Self {
            deviation: typical.deviation,
            error: mix(typical.error.powi(2), noisy.error.powi(2)).sqrt(),
            freedom: if chance_of_noisy > NOISY_CASE_THRESHOLD { noisy.freedom } else { typical.freedom },
            p_value: mix(typical.p_value, noisy.p_value),
        }
    }

    fn with_prior(summary: &Summary, prior: Variance, samples: usize) -> Self {
        let pooled = prior.pooled(summary.variance);
        let error = (pooled.value * (1.0 / summary.counts[0] + 1.0 / summary.counts[1])).sqrt();
        let freedom = pooled.freedom.min(FREEDOM_PER_SQUARED_SAMPLE * (samples as f64).powi(2));
        let p_value = tail(summary.change().abs() / error, freedom);
        Self { deviation: pooled.value.sqrt(), error, freedom, p_value }
    }
}
