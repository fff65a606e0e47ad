//! Results as the model is shown them.

use super::features::{Feature, size_penalty};
use crate::constants::scores::{CAP_QUANTILE, FAILURE_SCORE, LEAST_DEVIATION, LEAST_SPAN, MOST_RESULTS};
use crate::constants::sizes::DEVIATIONS_PER_PENALTY;
use crate::space::{Point, Space};

pub(super) struct Sample<'a> {
    /// The points, with the best first.
    pub points: Vec<&'a [u32]>,
    /// The standardised score of each point, of which lower is better.
    pub scores: Vec<f64>,
}

/// Replaces the costs with the logarithms of their sizes if all have one sign, since effects on a kernel multiply.
fn rescale(costs: &mut [f64]) {
    if costs.iter().all(|&cost| cost > 0.0) || costs.iter().all(|&cost| cost < 0.0) {
        for cost in costs {
            *cost = cost.signum() * cost.abs().ln();
        }
    } else {
        // Costs of both signs are only scaled, so that squares do not overflow.
        let largest = costs.iter().fold(f64::MIN_POSITIVE, |largest, cost| cost.abs().max(largest));
        for cost in costs {
            *cost /= largest;
        }
    }
}

impl<'a> Sample<'a> {
    /// A sample for describing `results`, in which slow points keep their scores. None may be a failure.
    pub fn uncapped(results: &'a [(Point, Option<f64>)]) -> Self {
        Self::sorted(results).standardised()
    }

    /// The results with the best first. Failures come last, and have no score.
    fn sorted(results: &'a [(Point, Option<f64>)]) -> Self {
        let mut order: Vec<usize> = (0..results.len()).collect();
        let cost = |index: usize| results[index].1.unwrap_or(f64::INFINITY);
        order.sort_by(|&a, &b| cost(a).total_cmp(&cost(b)));
        if order.len() > MOST_RESULTS {
            let stride = order.len().div_ceil(MOST_RESULTS / 3);
            let latest = order.len() - MOST_RESULTS / 3;
            let is_kept = |&(rank, index): &(usize, usize)| {
                rank < MOST_RESULTS / 3 || index >= latest || rank % stride == 0
            };
            order = order.into_iter().enumerate().filter(is_kept).map(|(_, index)| index).collect();
        }
        let mut scores: Vec<f64> = order.iter().map_while(|&index| results[index].1).collect();
        rescale(&mut scores);
        Self { points: order.iter().map(|&index| results[index].0.as_slice()).collect(), scores }
    }

    /// A sample for finding the best point, in which all slow points score alike and a failure scores worst.
    pub fn new(results: &'a [(Point, Option<f64>)]) -> Self {
        let Self { points, mut scores } = Self::sorted(results);
        if let Some(&cap) = scores.get((scores.len() as f64 * CAP_QUANTILE) as usize) {
            let best = scores[0];
            let span = (cap - scores[0]).max(LEAST_SPAN);
            for score in &mut scores {
                *score = ((*score - best) / span).min(1.0);
            }
        }
        scores.resize(points.len(), FAILURE_SCORE);
        Self { points, scores }.standardised()
    }

    fn standardised(mut self) -> Self {
        let scores = &mut self.scores;
        let mean = scores.iter().sum::<f64>() / scores.len() as f64;
        let spread =
            (scores.iter().map(|score| (score - mean).powi(2)).sum::<f64>() / scores.len() as f64).sqrt();
        for score in scores {
            *score = (*score - mean) / spread.max(LEAST_DEVIATION);
        }
        self
    }

    /// How far each score lies from what [`Sample::prior`] expects.
    pub fn residuals(&self, space: &Space, features: &[Feature]) -> Vec<f64> {
        let prior = self.prior(space, features);
        self.points.iter().zip(&self.scores).map(|(point, score)| score - prior(point)).collect()
    }

    /// The score to expect of a point with no result near it.
    pub fn prior<'b>(&self, space: &'b Space, features: &'b [Feature]) -> impl Fn(&[u32]) -> f64 + use<'b> {
        let usual = self.points.iter().map(|point| size_penalty(space, features, point)).sum::<f64>()
            / self.points.len() as f64;
        move |point| DEVIATIONS_PER_PENALTY * (size_penalty(space, features, point) - usual)
    }
}
