//! One case's old and new samples, ready to be summarised.

use crate::constants::{COARSE_TIMER_TIE_SHARE, ROUGH_FREEDOM_SHARE};
use crate::robust::{median, robust_deviation};
use crate::variance::Variance;

/// Both sides, with what they share taken out: the level of each device, or of each moment in time.
pub struct Sides {
    pub values: [Vec<f64>; 2],
    pub medians: [f64; 2],
    /// The degrees of freedom that were spent on the shared levels.
    pub spent_freedom: usize,
}

impl Sides {
    pub fn new(values: [Vec<f64>; 2], spent_freedom: usize) -> Self {
        let medians = values.each_ref().map(|side| median(side.iter().copied()));
        Self { values, medians, spent_freedom }
    }

    /// The same samples, with the lowest on the old side.
    pub fn split_by_value(&self) -> Self {
        let mut low = self.values.concat();
        low.sort_unstable_by(f64::total_cmp);
        let high = low.split_off(self.values[0].len());
        Self::new([low, high], self.spent_freedom)
    }

    /// The old side's typical value.
    pub fn size(&self) -> f64 {
        self.medians[0]
    }

    /// A first estimate of the variance, from the median deviation.
    pub fn rough_variance(&self) -> Variance {
        let mut distances = Vec::new();
        for (values, median) in self.values.iter().zip(self.medians) {
            let start = distances.len();
            distances.extend(values.iter().map(|value| (value - median).abs()));
            // The middle one of an odd number is the median itself, and says nothing about the noise.
            if values.len() % 2 == 1
                && let Some(middle) = distances[start..].iter().position(|&distance| distance == 0.0)
            {
                distances.swap_remove(start + middle);
            }
        }
        let full_freedom = (self.values[0].len() + self.values[1].len() - 2) as f64;
        let freedom = full_freedom - self.spent_freedom as f64;
        let ties = distances.iter().filter(|&&distance| distance == 0.0).count();
        let value = if ties as f64 >= COARSE_TIMER_TIE_SHARE * distances.len() as f64 {
            distances.iter().map(|distance| distance * distance).sum::<f64>() / freedom
        } else {
            robust_deviation(distances).powi(2) * full_freedom / freedom
        };
        Variance { value, freedom: (freedom * ROUGH_FREEDOM_SHARE).max(1.0) }
    }
}
