//! A few numbers with their doubts, as all arithmetic sees them.

#[derive(Clone, Default)]
pub struct Lanes {
    pub numbers: Vec<f64>,
    /// Infinite where a kernel may have anything. A doubtful truth value has 1.
    pub doubts: Vec<f64>,
}

impl Lanes {
    pub fn exact(numbers: Vec<f64>) -> Self {
        Self { doubts: vec![0.0; numbers.len()], numbers }
    }

    pub fn resize(&mut self, length: usize) {
        self.numbers.resize(length, 0.0);
        self.doubts.resize(length, 0.0);
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (f64, f64)> {
        self.numbers.iter().copied().zip(self.doubts.iter().copied())
    }

    pub fn at(&self, lane: usize) -> (f64, f64) {
        (self.numbers[lane], self.doubts[lane])
    }

    /// Takes each lane from `pairs`.
    #[inline]
    pub fn fill(&mut self, pairs: impl Iterator<Item = (f64, f64)>) {
        for ((number, doubt), pair) in self.numbers.iter_mut().zip(&mut self.doubts).zip(pairs) {
            (*number, *doubt) = pair;
        }
    }
}
