//! Fits a ramp to a series: a level, a straight rise or fall, and another level. A step is the shortest ramp,
//! and a steady drift the longest.

use crate::constants::RAMP_GRID;

/// The ramp that fits a series best, by least squares.
#[derive(Clone, Copy)]
pub struct Ramp {
    /// The index of the last value at the first level.
    pub from: usize,
    /// The index of the first value at the second level.
    pub to: usize,
    pub levels: [f64; 2],
    /// The part of the series' sum of squares that the ramp explains.
    pub explained: f64,
}

impl Ramp {
    /// The best ramp through `values`, of which there must be at least two.
    pub fn fit(values: &[f64]) -> Self {
        let sums = Sums::new(values);
        let last = values.len() - 1;
        let mut best = sums.ramp(0, last);
        // A long series is searched on a grid, and then on finer ones around the best ramp so far.
        let mut reach = last;
        let mut stride = last.div_ceil(RAMP_GRID);
        loop {
            let near = |index: usize| (index.saturating_sub(reach)..=last.min(index + reach)).step_by(stride);
            let centre = best;
            for from in near(centre.from) {
                for to in near(centre.to).filter(|&to| to > from) {
                    let ramp = sums.ramp(from, to);
                    if ramp.explained > best.explained {
                        best = ramp;
                    }
                }
            }
            if stride == 1 {
                return best;
            }
            reach = 2 * stride;
            stride = (2 * reach).div_ceil(RAMP_GRID);
        }
    }

    /// The step whose second level starts at the index `at`, which must not be 0.
    pub fn step(values: &[f64], at: usize) -> Self {
        Sums::new(values).ramp(at - 1, at)
    }

    /// How far along the ramp `index` lies, from 0 to 1.
    pub fn progress(&self, index: usize) -> f64 {
        (index.clamp(self.from, self.to) - self.from) as f64 / (self.to - self.from) as f64
    }

    /// The rise of the ramp with the same ends that fits other `values` best.
    pub fn rise_in(&self, values: &[f64]) -> f64 {
        Sums::new(values).ramp(self.from, self.to).rise()
    }

    pub fn rise(&self) -> f64 {
        self.levels[1] - self.levels[0]
    }
}

/// Running sums, with which any ramp is fitted in constant time.
struct Sums {
    mean: f64,
    /// Entry n sums the first n values, less their mean.
    plain: Vec<f64>,
    /// Entry n sums the same, each multiplied by its index.
    weighted: Vec<f64>,
}

impl Sums {
    fn new(values: &[f64]) -> Self {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let (mut plain, mut weighted) = (vec![0.0], vec![0.0]);
        for (index, value) in values.iter().enumerate() {
            plain.push(plain[index] + (value - mean));
            weighted.push(weighted[index] + index as f64 * (value - mean));
        }
        Self { mean, plain, weighted }
    }

    /// Regresses the values on their [`Ramp::progress`].
    fn ramp(&self, from: usize, to: usize) -> Ramp {
        let count = self.plain.len() - 1;
        let (width, after) = ((to - from) as f64, (count - to) as f64);
        let mean_progress = ((width - 1.0) / 2.0 + after) / count as f64;
        let squares = (width - 1.0) * (2.0 * width - 1.0) / (6.0 * width) + after;
        let spread = squares - count as f64 * mean_progress * mean_progress;
        let on_slope =
            self.weighted[to] - self.weighted[from] - from as f64 * (self.plain[to] - self.plain[from]);
        let product = on_slope / width + self.plain[count] - self.plain[to];
        let rise = product / spread;
        let first_level = self.mean - rise * mean_progress;
        Ramp { from, to, levels: [first_level, first_level + rise], explained: rise * product }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exact_ramp_is_found_in_a_short_and_in_a_long_series() {
        for (count, from, to) in [(12, 3, 7), (12, 0, 11), (12, 5, 6), (5000, 3217, 3224)] {
            let planted = Ramp { from, to, levels: [2.0, 3.0], explained: 0.0 };
            let values: Vec<f64> = (0..count).map(|index| 2.0 + planted.progress(index)).collect();
            let found = Ramp::fit(&values);
            assert_eq!((found.from, found.to), (from, to));
            assert!((found.levels[0] - 2.0).abs() < 1e-9 && (found.rise() - 1.0).abs() < 1e-9);
        }
    }
}
