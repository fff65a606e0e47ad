//! Estimates of centre and spread.

use crate::constants::DEVIATIONS_PER_MEDIAN_DEVIATION;

/// The mean of `values`, or NaN if there is none. Equal values give exactly that value.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = values.into_iter();
    let first = values.next().unwrap_or(f64::NAN);
    let (sum, count) = values.fold((0.0, 1.0), |(sum, count), value| (sum + (value - first), count + 1.0));
    first + sum / count
}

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

/// The logarithm of the mean of the numbers whose logarithms are `logs`, which must not be empty.
pub fn log_mean(logs: &[f64]) -> f64 {
    // Dividing by the highest keeps the sum from overflowing.
    let highest = logs.iter().copied().fold(f64::MIN, f64::max);
    highest + (logs.iter().map(|log| (log - highest).exp()).sum::<f64>() / logs.len() as f64).ln()
}
