//! Simulated annealing (Kirkpatrick, Gelatt and Vecchi, 1983) on relative changes, so that units do not matter.

use rand::Rng;

use crate::history::History;
use crate::{Point, Random, Space};

/// The relative loss that is accepted one time in e, at the start and at the end of a round.
const HOT: f64 = 0.2;
const COLD: f64 = 0.005;

pub(crate) struct Annealing {
    /// Evaluations from hot to cold. A longer search is heated again.
    round: usize,
    current: Option<(Point, f64)>,
    judged: usize,
}

impl Annealing {
    pub fn new(budget: usize) -> Self {
        Self { round: budget.clamp(1, 500), current: None, judged: 0 }
    }

    pub fn propose(&mut self, space: &Space, history: &History, random: &mut Random) -> Option<Point> {
        for (step, (point, cost)) in history.results.iter().enumerate().skip(self.judged) {
            let Some(cost) = *cost else { continue };
            let temperature = HOT * (COLD / HOT).powf((step % self.round) as f64 / self.round as f64);
            let loss =
                self.current.as_ref().map_or(0.0, |(_, now)| (cost - now) / now.abs().max(f64::MIN_POSITIVE));
            if random.random::<f64>() < (-loss / temperature).exp() {
                self.current = Some((point.clone(), cost));
            }
        }
        self.judged = history.results.len();
        let (current, _) =
            self.current.as_ref().filter(|_| history.taken.len() >= (self.round / 10).min(10))?;
        (0..400).find_map(|tries| {
            space.near(current, 1 + tries / 50, random).filter(|near| !history.taken.contains(near))
        })
    }
}
