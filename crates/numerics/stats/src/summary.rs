//! Reduces a case's two sides to centres and a variance that outliers cannot rule.

use crate::constants::{
    NO_VARIANCE, OUTLIER_DEVIATIONS, OUTLIER_TAIL, OUTLIERS_AT_MOST_ONE_IN, ROUGH_FREEDOM_SHARE, UNUSUAL_TAIL,
};
use crate::robust::{mean, median, robust_deviation};
use crate::special::Quantiles;

/// A variance, and the degrees of freedom behind it.
#[derive(Clone, Copy, Debug)]
pub struct Variance {
    pub value: f64,
    pub freedom: f64,
}

pub struct Summary {
    /// All samples, without the levels that both sides share.
    pub values: [Vec<f64>; 2],
    /// The indices of the outliers, which the other fields leave out.
    pub set_aside: [Vec<usize>; 2],
    pub centres: [f64; 2],
    pub counts: [f64; 2],
    pub variance: Variance,
    /// A sample that lies more than this from the median is unusual.
    pub reach: f64,
}

impl Summary {
    /// `spent` is the number of degrees of freedom that were spent on shared levels.
    pub fn new(values: [Vec<f64>; 2], set_aside: [Vec<usize>; 2], spent: usize, reach: f64) -> Self {
        let (mut counts, mut centres, mut squares) = ([0.0; 2], [0.0; 2], [0.0; 2]);
        for side in 0..2 {
            let is_kept = |index: &usize| set_aside[side].binary_search(index).is_err();
            let kept = (0..values[side].len()).filter(is_kept).map(|index| values[side][index]);
            counts[side] = (values[side].len() - set_aside[side].len()) as f64;
            centres[side] = mean(kept.clone());
            squares[side] = kept.map(|value| (value - centres[side]).powi(2)).sum();
        }
        let freedom = (counts[0] + counts[1] - 2.0 - spent as f64).max(1.0);
        let mut value = (squares[0] + squares[1]) / freedom;
        // Pooling would hide a noisy side that has the fewer samples; Welch's form does not.
        if counts[0].min(counts[1]) > 1.0 {
            let welch: f64 = (0..2).map(|side| squares[side] / (counts[side] - 1.0) / counts[side]).sum();
            value = value.max(welch / (1.0 / counts[0] + 1.0 / counts[1]));
        }
        let variance = Variance { value: value.max(NO_VARIANCE), freedom };
        Self { values, set_aside, centres, counts, variance, reach }
    }

    pub fn change(&self) -> f64 {
        self.centres[1] - self.centres[0]
    }

    /// The variance of the change, as a multiple of that of one sample, with `more` samples on each side.
    pub fn variance_factor(&self, more: f64) -> f64 {
        1.0 / (self.counts[0] + more) + 1.0 / (self.counts[1] + more)
    }
}

/// Recognises outliers by a rough estimate of the noise. The less sure that is, the fewer it finds.
pub struct OutlierRule {
    unusual: Quantiles,
    outlier: Quantiles,
}

impl OutlierRule {
    pub fn new() -> Self {
        Self { unusual: Quantiles::new(UNUSUAL_TAIL), outlier: Quantiles::new(OUTLIER_TAIL) }
    }

    pub fn summarise(&mut self, values: [Vec<f64>; 2], spent: usize) -> Summary {
        let medians = values.each_ref().map(|side| median(side.iter().copied()));
        let full_freedom = (values[0].len() + values[1].len() - 2) as f64;
        let kept_freedom = full_freedom - spent as f64;
        let deviation = rough_deviation(&values, medians) * (full_freedom / kept_freedom).sqrt();
        let freedom = (kept_freedom * ROUGH_FREEDOM_SHARE).max(1.0);

        let limit = self.outlier.at(freedom).max(OUTLIER_DEVIATIONS) * deviation;
        let is_far = |value: f64| medians.iter().all(|median| (value - median).abs() > limit);
        let mut far: [Vec<usize>; 2] =
            values.each_ref().map(|side| (0..side.len()).filter(|&index| is_far(side[index])).collect());
        // Many far samples on a side are a second speed. Then the other side keeps its far samples too, or a speed
        // that both have would count against one of them.
        if (0..2).any(|side| far[side].len() > values[side].len() / OUTLIERS_AT_MOST_ONE_IN) {
            far = Default::default();
        }
        Summary::new(values, far, spent, self.unusual.at(freedom) * deviation)
    }
}

/// The standard deviation of the noise, from the samples' median distance to their side's median.
fn rough_deviation(values: &[Vec<f64>; 2], medians: [f64; 2]) -> f64 {
    let mut distances = Vec::with_capacity(values[0].len() + values[1].len());
    for (values, median) in values.iter().zip(medians) {
        // The middle one of an odd number is the median itself, and says nothing about the noise.
        let middle = values.iter().position(|&value| value == median).filter(|_| values.len() % 2 == 1);
        let others = (0..values.len()).filter(|&index| Some(index) != middle);
        distances.extend(others.map(|index| (values[index] - median).abs()));
    }
    // With a coarse timer most samples equal the median, and all the others would be outliers.
    let deviation = if 2 * distances.iter().filter(|&&distance| distance == 0.0).count() >= distances.len() {
        mean(distances.iter().map(|distance| distance * distance)).sqrt()
    } else {
        robust_deviation(distances)
    };
    deviation.max(NO_VARIANCE.sqrt())
}
