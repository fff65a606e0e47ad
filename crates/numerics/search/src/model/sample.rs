//! Results as the model is shown them.

use super::features::{Feature, awkwardness};
use crate::{Point, Space};

/// Fitting takes cubic time, so beyond this many results the model sees the best, the latest and a spread of the rest.
const MOST: usize = 384;
/// The score of a failure, where the best result has 0 and the slowest quarter 1.
const FAILED: f64 = 1.2;
/// How many standard deviations worse an awkward size is expected to be, until results say otherwise.
const AWKWARD: f64 = 0.7;

pub(super) struct Sample<'a> {
    /// Best first.
    pub points: Vec<&'a [u32]>,
    /// Standardised; lower is better.
    pub scores: Vec<f64>,
}

/// Logarithms of the sizes if all have one sign, since effects on a kernel multiply.
fn straighten(costs: &mut [f64]) {
    if costs.iter().all(|&cost| cost > 0.0) || costs.iter().all(|&cost| cost < 0.0) {
        costs.iter_mut().for_each(|cost| *cost = cost.signum() * cost.abs().ln());
    } else {
        // Scaled so that squares do not overflow.
        let largest = costs.iter().fold(f64::MIN_POSITIVE, |largest, cost| cost.abs().max(largest));
        costs.iter_mut().for_each(|cost| *cost /= largest);
    }
}

impl<'a> Sample<'a> {
    /// For describing results, of which none may be a failure.
    pub fn plain(results: &'a [(Point, Option<f64>)]) -> Self {
        Self::sorted(results).standardised()
    }

    /// With no scores for the failures, which come last.
    fn sorted(results: &'a [(Point, Option<f64>)]) -> Self {
        let mut order: Vec<usize> = (0..results.len()).collect();
        let cost = |index: usize| results[index].1.unwrap_or(f64::INFINITY);
        order.sort_by(|&a, &b| cost(a).total_cmp(&cost(b)));
        if order.len() > MOST {
            let (stride, latest) = (order.len().div_ceil(MOST / 3), order.len() - MOST / 3);
            let is_kept =
                |&(rank, index): &(usize, usize)| rank < MOST / 3 || index >= latest || rank % stride == 0;
            order = order.into_iter().enumerate().filter(is_kept).map(|(_, index)| index).collect();
        }
        let mut scores: Vec<f64> = order.iter().map_while(|&index| results[index].1).collect();
        straighten(&mut scores);
        Self { points: order.iter().map(|&index| results[index].0.as_slice()).collect(), scores }
    }

    /// For finding the best: how slow the slow points are says little about it, and a failure is the worst score.
    pub fn new(results: &'a [(Point, Option<f64>)]) -> Self {
        let Self { points, mut scores } = Self::sorted(results);
        if let Some(&cap) = scores.get(scores.len() * 3 / 4) {
            let (best, span) = (scores[0], (cap - scores[0]).max(1e-12));
            scores.iter_mut().for_each(|score| *score = ((*score - best) / span).min(1.0));
        }
        scores.resize(points.len(), FAILED);
        Self { points, scores }.standardised()
    }

    fn standardised(mut self) -> Self {
        let scores = &mut self.scores;
        let mean = scores.iter().sum::<f64>() / scores.len() as f64;
        let spread =
            (scores.iter().map(|score| (score - mean).powi(2)).sum::<f64>() / scores.len() as f64).sqrt();
        scores.iter_mut().for_each(|score| *score = (*score - mean) / spread.max(1e-9));
        self
    }

    /// The score to expect of a point with no result near it.
    pub fn prior<'b>(&self, space: &'b Space, features: &'b [Feature]) -> impl Fn(&[u32]) -> f64 + use<'b> {
        let usual = self.points.iter().map(|point| awkwardness(space, features, point)).sum::<f64>()
            / self.points.len() as f64;
        move |point| AWKWARD * (awkwardness(space, features, point) - usual)
    }
}
