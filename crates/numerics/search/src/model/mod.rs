//! Bayesian optimisation with a Gaussian process.

mod cholesky;
mod covariance;
mod features;
mod importance;
mod posterior;
mod sample;
mod shortlist;

use covariance::Covariance;
pub use importance::importance;
use posterior::Posterior;
use sample::Sample;
use shortlist::Shortlist;

use crate::history::History;
use crate::{Point, Random, Space};

/// Points that are chosen without a model.
const OPENING: usize = 6;
/// Only so many of the latest pending points enter the model.
const MOST_PENDING: usize = 128;

pub(crate) struct Model {
    covariance: Covariance,
    /// The runners-up of the last choice, from which the next one goes on.
    runners_up: Vec<Point>,
    /// Steps of learning that results have earned and that are not yet taken.
    steps_due: f64,
    results_seen: usize,
}

impl Model {
    pub fn new(space: &Space) -> Self {
        Self { covariance: Covariance::new(space), runners_up: Vec::new(), steps_due: 0.0, results_seen: 0 }
    }

    /// `None` if every point that it came across is taken.
    pub fn propose(&mut self, space: &Space, history: &History, random: &mut Random) -> Option<Point> {
        if space.varied.is_empty() {
            return None;
        }
        if history.results.len() < 2 || history.taken.len() < OPENING {
            return self.opening(space, history, random);
        }
        let sample = Sample::new(&history.results);
        self.learn(space, &sample, history.results.len());
        let pending = &history.pending[history.pending.len().saturating_sub(MOST_PENDING)..];
        let mut shortlist =
            Shortlist::new(space, &history.taken, Posterior::new(space, &self.covariance, &sample, pending));
        shortlist.along_axes(sample.points[0], random);
        // Kernels have lone peaks that no smooth model expects, so some later turns go to the best point's neighbours.
        let turn = history.taken.len();
        let is_local = turn >= 60 && turn.is_multiple_of(6) && !shortlist.leaders.is_empty();
        if !is_local {
            self.runners_up.drain(..).for_each(|point| shortlist.consider(point));
            shortlist.everywhere(&sample.points[..sample.points.len().min(30)], random);
        }
        let mut leaders = shortlist.leaders.into_iter().map(|(_, point)| point);
        let chosen = leaders.next();
        self.runners_up.extend(leaders);
        chosen
    }

    /// Before there is anything to fit: a point that is unlike those taken, and not awkward.
    fn opening(&self, space: &Space, history: &History, random: &mut Random) -> Option<Point> {
        let earlier = || {
            history.results.iter().map(|result| &result.0).chain(history.pending.iter().take(MOST_PENDING))
        };
        let penalty = |point: &Point| {
            let shared =
                |other: &Point| space.varied.iter().filter(|&&axis| point[axis] == other[axis]).count();
            let overlap = earlier().map(shared).sum::<usize>() as f64;
            0.2 * overlap + features::awkwardness(space, &self.covariance.features, point)
        };
        let drawn = (0..24).map(|_| space.draw(random)).filter(|point| !history.taken.contains(point));
        drawn.map(|point| (penalty(&point), point)).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, point)| point)
    }

    /// A few steps at each choice rather than a whole fit now and then, so that no choice takes long.
    fn learn(&mut self, space: &Space, sample: &Sample, results: usize) {
        let earned: f64 =
            (self.results_seen..results).map(|count| (60.0 / (count + 1) as f64).clamp(0.1, 3.0)).sum();
        (self.steps_due, self.results_seen) = ((self.steps_due + earned).min(40.0), results);
        let steps = (self.steps_due as usize).min((60_000 / sample.points.len().pow(2)).max(1));
        self.steps_due -= steps as f64;
        self.climb(space, sample, steps);
    }

    fn climb(&mut self, space: &Space, sample: &Sample, steps: usize) {
        let prior = sample.prior(space, &self.covariance.features);
        let residuals: Vec<f64> =
            sample.points.iter().zip(&sample.scores).map(|(point, score)| score - prior(point)).collect();
        drop(prior);
        (0..steps).for_each(|_| self.covariance.learn(space, &sample.points, &residuals));
    }
}
