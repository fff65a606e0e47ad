//! A few numbers with their error bounds, as all arithmetic sees them.

use std::ops::Range;

#[derive(Clone, Default)]
pub struct Lanes {
    pub numbers: Vec<f64>,
    /// How far a correct kernel's number can lie from each. A bound is infinite where a kernel may have anything,
    /// and 1 for a truth value that may go either way.
    pub error_bounds: Vec<f64>,
}

impl Lanes {
    pub fn exact(numbers: Vec<f64>) -> Self {
        Self { error_bounds: vec![0.0; numbers.len()], numbers }
    }

    pub fn resize(&mut self, length: usize) {
        self.numbers.resize(length, 0.0);
        self.error_bounds.resize(length, 0.0);
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (f64, f64)> {
        self.numbers.iter().copied().zip(self.error_bounds.iter().copied())
    }

    /// The lanes in `range`. A loop over slices is faster than one that skips and takes.
    #[inline]
    pub fn range(&self, range: Range<usize>) -> impl Iterator<Item = (f64, f64)> {
        self.numbers[range.clone()].iter().copied().zip(self.error_bounds[range].iter().copied())
    }

    pub fn at(&self, lane: usize) -> (f64, f64) {
        (self.numbers[lane], self.error_bounds[lane])
    }

    /// Takes each lane from `pairs`.
    #[inline]
    pub fn fill(&mut self, pairs: impl Iterator<Item = (f64, f64)>) {
        for ((number, error_bound), pair) in self.numbers.iter_mut().zip(&mut self.error_bounds).zip(pairs) {
            (*number, *error_bound) = pair;
        }
    }
}
