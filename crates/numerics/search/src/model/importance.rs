//! Which axes matter.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::covariance::Covariance;
use super::observations::{NO_HINTS, Observations};
use super::posterior::Posterior;
use super::sample::{Sample, standardise};
use crate::constants::fitting::WHOLE_FIT_STEPS;
use crate::constants::importance::TRIALS;
use crate::constants::settings::PLAIN;
use crate::goal::Goal;
use crate::space::{Point, Space};

/// Each axis's share of the variation in `results`. The shares sum to 1, or are all 0 if nothing varies.
///
/// These are total effects (Jansen, 1999) on a model of the results that did not fail: how much its prediction
/// moves when a measured point takes another value on one axis. An interaction counts for each of its axes.
pub fn importance(space: &Space, goal: Goal, results: &[(Point, Option<f64>)]) -> Vec<f64> {
    let mut shares = vec![0.0; space.axes.len()];
    let costs = results.iter().map(|(point, value)| (point.clone(), goal.cost(*value)));
    let costs: Vec<_> = costs.filter(|(point, cost)| cost.is_some() && space.contains(point)).collect();
    if costs.iter().all(|(_, cost)| *cost == costs[0].1) {
        return shares;
    }
    let sample = Sample::alone(&costs);
    let mut scores = sample.losses(f64::INFINITY);
    standardise(&mut scores);
    let mut covariance = Covariance::new(space, &PLAIN, None);
    let observations = Observations::new(space, &covariance, &sample, scores, NO_HINTS);
    observations.fit(&mut covariance, WHOLE_FIT_STEPS);
    let mut random = SmallRng::seed_from_u64(0);
    let mut posterior = Posterior::new(&covariance, &observations, &[]);
    let points: Vec<&[u32]> = sample.entries.iter().map(|entry| entry.point).collect();
    for &axis in &space.varied {
        // Each value counts once, however often the search came back to it.
        let mut tried: Vec<u32> = points.iter().map(|point| point[axis]).collect();
        tried.sort_unstable();
        tried.dedup();
        for point in points.iter().cycle().take(TRIALS) {
            let mut moved = point.to_vec();
            moved[axis] = tried[random.random_range(0..tried.len())];
            shares[axis] += (posterior.mean(&moved) - posterior.mean(point)).powi(2);
        }
    }
    let total: f64 = shares.iter().sum();
    shares.iter().map(|share| if total > 0.0 { share / total } else { 0.0 }).collect()
}
