//! Results as the model is shown them.

use super::features::{Feature, awkwardness};
use crate::{Point, Space, knob};

/// Fitting takes cubic time, so beyond this many results the model sees the best, the latest and a spread of the rest.
const MOST: usize = 384;

pub(super) struct Sample<'a> {
    /// Best first.
    pub points: Vec<&'a [u32]>,
    /// Standardised; lower is better.
    pub scores: Vec<f64>,
}

/// Logarithms of the sizes if all have one sign, since effects on a kernel multiply.
pub(crate) fn straighten(costs: &mut [f64]) {
    if costs.iter().all(|&cost| cost > 0.0) || costs.iter().all(|&cost| cost < 0.0) {
        costs.iter_mut().for_each(|cost| *cost = cost.signum() * cost.abs().ln());
    } else {
        // Scaled so that squares do not overflow.
        let largest = costs.iter().fold(f64::MIN_POSITIVE, |largest, cost| cost.abs().max(largest));
        costs.iter_mut().for_each(|cost| *cost /= largest);
    }
}

impl<'a> Sample<'a> {
    pub fn new(results: &'a [(Point, Option<f64>)]) -> Self {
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
        let (best, mut failed) = (scores.first().copied().unwrap_or(0.0), 1.0);
        if let Some(&cap) = scores.get((scores.len() as f64 * knob("cap", 0.75)) as usize) {
            let span = (cap - best).max(1e-12);
            let c = knob("bend", 100.0);
            let top = knob("top", 1.0);
            scores.iter_mut().for_each(|score| {
                *score = (((*score - best) / span).min(top) / c).ln_1p() / (1.0 / c).ln_1p()
            });
            failed = knob("fail", 1.0);
        }
        scores.resize(order.len(), failed);
        let mean = scores.iter().sum::<f64>() / scores.len() as f64;
        let spread =
            (scores.iter().map(|score| (score - mean).powi(2)).sum::<f64>() / scores.len() as f64).sqrt();
        scores.iter_mut().for_each(|score| *score = (*score - mean) / spread.max(1e-9));
        Self { points: order.iter().map(|&index| results[index].0.as_slice()).collect(), scores }
    }

    /// The score to expect of a point with no result near it.
    pub fn prior<'b>(&self, space: &'b Space, features: &'b [Feature]) -> impl Fn(&[u32]) -> f64 + use<'b> {
        let usual = self.points.iter().map(|point| awkwardness(space, features, point)).sum::<f64>()
            / self.points.len() as f64;
        let (beta, shift) = (knob("beta", 0.5), knob("shift", 0.0));
        move |point| beta * (awkwardness(space, features, point) - usual) + shift
    }
}
