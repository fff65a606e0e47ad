//! A moderated t test: a case's own variance is pooled with what the suite expects of it.

use crate::constants::{FREEDOM_PER_SQUARED_SAMPLE, MOST_VARIANCE_RATIO};
use crate::special::tail;
use crate::summary::{Summary, Variance};

#[derive(Clone, Copy)]
pub struct TTest {
    /// The variance of one sample.
    pub variance: Variance,
    /// The standard error of the difference between the sides.
    pub error: f64,
    /// The one-sided p-value, in the direction of the change.
    pub p_value: f64,
}

impl TTest {
    pub fn new(summary: &Summary, prior: Variance) -> Self {
        let own = summary.variance;
        // A case that is far noisier than its peers must not borrow their low variance. So the suite counts only for
        // as many degrees of freedom as keep the pooled variance from falling below this.
        let least = own.value / MOST_VARIANCE_RATIO;
        let mut lent = prior.freedom;
        if least > prior.value {
            lent = lent.min((own.freedom * (own.value - least) / (least - prior.value)).floor());
        }
        let samples = summary.counts[0].min(summary.counts[1]);
        let variance = Variance {
            value: (prior.value * lent + own.value * own.freedom) / (lent + own.freedom),
            freedom: (lent + own.freedom).min(FREEDOM_PER_SQUARED_SAMPLE * samples * samples),
        };
        let error = (variance.value * summary.variance_factor(0.0)).sqrt();
        Self { variance, error, p_value: tail(summary.change().abs() / error, variance.freedom) }
    }
}
