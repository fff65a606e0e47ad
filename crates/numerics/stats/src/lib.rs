//! Decides whether benchmarks changed. It knows numbers only, nothing of files or tables.
//!
//! [`compare`] tests a whole suite at once, since cases lend each other their noise level and share one
//! false-alarm budget. [`find_shifts`] finds steps in a history. Values are logarithms, signed so that
//! higher is worse. `docs/methods/statistics.md` gives the method and its sources.

mod budget;
mod history;
mod jumps;
mod prior;
mod special;
mod suite;
mod summary;

pub use history::{Shift, Timeline, find_shifts};
pub use suite::{Comparison, Decision, Pair, Tolerance, compare};

/// The median of `values`, which must not be empty.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_unstable_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

/// The standard deviation of normal noise, from the sizes of its deviations.
fn robust_deviation(sizes: impl IntoIterator<Item = f64>) -> f64 {
    1.4826 * median(sizes)
}
