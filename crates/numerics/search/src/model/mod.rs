//! Bayesian optimisation with a Gaussian process.

mod cholesky;
mod covariance;
mod features;
pub mod importance;
mod posterior;
mod sample;
mod shortlist;

use rand::rngs::SmallRng;

use covariance::Covariance;
use posterior::Posterior;
use sample::Sample;
use shortlist::Shortlist;

use crate::constants::candidates::BEST_RESULTS;
use crate::constants::fitting::{
    LEAST_STEPS_PER_RESULT, MOST_STEPS_DUE, MOST_STEPS_PER_RESULT, STEPS_TIMES_RESULTS, WORK_PER_CHOICE,
};
use crate::constants::schedule::{
    INITIAL_DRAWS, INITIAL_POINTS, LEAST_RESULTS, LOCAL_SEARCH_PERIOD, LOCAL_SEARCH_START, MOST_PENDING,
    OVERLAP_PENALTY,
};
use crate::history::History;
use crate::space::{Point, Space};

pub(crate) struct Model {
    covariance: Covariance,
    /// The runners-up of the last choice, from which the next one goes on.
    runners_up: Vec<Point>,
    /// The steps of fitting that new results call for and that are not yet taken.
    steps_due: f64,
    results_seen: usize,
}

impl Model {
    pub fn new(space: &Space) -> Self {
        Self { covariance: Covariance::new(space), runners_up: Vec::new(), steps_due: 0.0, results_seen: 0 }
    }

    /// The next point to measure, or `None` if every point that it came across is taken.
    pub fn propose(&mut self, space: &Space, history: &History, random: &mut SmallRng) -> Option<Point> {
        if space.varied.is_empty() {
            return None;
        }
        if history.results.len() < LEAST_RESULTS || history.taken.len() < INITIAL_POINTS {
            return self.initial_point(space, history, random);
        }
        let sample = Sample::new(&history.results);
        self.fit(space, &sample, history.results.len());
        let pending = &history.pending[history.pending.len().saturating_sub(MOST_PENDING)..];
        let mut shortlist =
            Shortlist::new(space, &history.taken, Posterior::new(space, &self.covariance, &sample, pending));
        shortlist.along_axes(sample.points[0], random);
        let evaluations = history.taken.len();
        let is_local = evaluations >= LOCAL_SEARCH_START
            && evaluations.is_multiple_of(LOCAL_SEARCH_PERIOD)
            && !shortlist.candidates.is_empty();
        if !is_local {
            for point in self.runners_up.drain(..) {
                shortlist.consider(point);
            }
            shortlist.everywhere(&sample.points[..sample.points.len().min(BEST_RESULTS)], random);
        }
        let mut candidates = shortlist.candidates.into_iter().map(|(_, point)| point);
        let chosen = candidates.next();
        self.runners_up.extend(candidates);
        chosen
    }

    /// A point for the time before there is anything to fit. It is unlike those taken, and its sizes suit a GPU.
    fn initial_point(&self, space: &Space, history: &History, random: &mut SmallRng) -> Option<Point> {
        let earlier = || {
            history.results.iter().map(|result| &result.0).chain(history.pending.iter().take(MOST_PENDING))
        };
        let penalty = |point: &Point| {
            let shared =
                |other: &Point| space.varied.iter().filter(|&&axis| point[axis] == other[axis]).count();
            let overlap = earlier().map(shared).sum::<usize>() as f64;
            OVERLAP_PENALTY * overlap + features::size_penalty(space, &self.covariance.features, point)
        };
        let drawn =
            (0..INITIAL_DRAWS).map(|_| space.draw(random)).filter(|point| !history.taken.contains(point));
        drawn.map(|point| (penalty(&point), point)).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, point)| point)
    }

    /// Fits a few steps at each choice, rather than a whole fit now and then, so that no choice takes long.
    fn fit(&mut self, space: &Space, sample: &Sample, results: usize) {
        let steps_for = |earlier_results: usize| {
            (STEPS_TIMES_RESULTS / (earlier_results + 1) as f64)
                .clamp(LEAST_STEPS_PER_RESULT, MOST_STEPS_PER_RESULT)
        };
        let new_steps: f64 = (self.results_seen..results).map(steps_for).sum();
        self.results_seen = results;
        self.steps_due = (self.steps_due + new_steps).min(MOST_STEPS_DUE);
        let affordable = (WORK_PER_CHOICE / sample.points.len().pow(2)).max(1);
        let steps = (self.steps_due as usize).min(affordable);
        self.steps_due -= steps as f64;
        self.covariance.fit(space, sample, steps);
    }
}
