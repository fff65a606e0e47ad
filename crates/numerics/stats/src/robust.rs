//! Estimates of centre and spread that outliers hardly move.

use crate::constants::DEVIATIONS_PER_MEDIAN_DEVIATION;

/// The median of `values`, which must not be empty.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_unstable_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

/// The standard deviation of normal noise, from its `distances` to the centre.
pub fn robust_deviation(distances: impl IntoIterator<Item = f64>) -> f64 {
    DEVIATIONS_PER_MEDIAN_DEVIATION * median(distances)
}
