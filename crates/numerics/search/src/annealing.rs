//! Simulated annealing (Kirkpatrick, Gelatt and Vecchi, 1983) on relative changes, so that units do not matter.

use rand::Rng;
use rand::rngs::SmallRng;

use crate::constants::annealing::{
    END_TEMPERATURE, LONGEST_ROUND, MOST_RANDOM_STARTS, NEIGHBOUR_TRIES, RANDOM_START_DIVISOR,
    START_TEMPERATURE, TRIES_PER_DISTANCE,
};
use crate::history::History;
use crate::space::{Point, Space};

pub(crate) struct Annealing {
    /// How many evaluations it takes to cool from the start temperature to the end temperature.
    round: usize,
    current: Option<(Point, f64)>,
    results_seen: usize,
}

impl Annealing {
    pub fn new(budget: usize) -> Self {
        Self { round: budget.clamp(1, LONGEST_ROUND), current: None, results_seen: 0 }
    }

    pub fn propose(&mut self, space: &Space, history: &History, random: &mut SmallRng) -> Option<Point> {
        for (step, (point, cost)) in history.results.iter().enumerate().skip(self.results_seen) {
            let Some(cost) = *cost else { continue };
            let temperature = START_TEMPERATURE
                * (END_TEMPERATURE / START_TEMPERATURE).powf((step % self.round) as f64 / self.round as f64);
            let loss =
                self.current.as_ref().map_or(0.0, |(_, now)| (cost - now) / now.abs().max(f64::MIN_POSITIVE));
            if random.random::<f64>() < (-loss / temperature).exp() {
                self.current = Some((point.clone(), cost));
            }
        }
        self.results_seen = history.results.len();
        if history.taken.len() < (self.round / RANDOM_START_DIVISOR).min(MOST_RANDOM_STARTS) {
            return None;
        }
        let (current, _) = self.current.as_ref()?;
        for tries in 0..NEIGHBOUR_TRIES {
            if let Some(near) = space.near(current, 1 + tries / TRIES_PER_DISTANCE, random)
                && !history.taken.contains(&near)
            {
                return Some(near);
            }
        }
        None
    }
}
