//! One group's search without a model, which is asked for points and told their results.

use std::sync::Arc;

use rand::SeedableRng;
use rand::rngs::SmallRng;

use crate::annealing::Annealing;
use crate::constants::random_search::DRAWS;
use crate::goal::Goal;
use crate::history::History;
use crate::space::{Point, Space};

/// How the next point is chosen.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Strategy {
    /// Choose where a model of the results so far expects the most gain
    Model,
    /// Choose configurations at random
    Random,
    /// Try every configuration, in order
    Exhaustive,
    /// Move between neighbouring configurations by simulated annealing
    Annealing,
}

enum Chooser {
    Annealing(Annealing),
    Random,
    Exhaustive,
}

/// One search through a space.
pub struct Search {
    pub(crate) space: Arc<Space>,
    goal: Goal,
    chooser: Chooser,
    pub(crate) history: History,
    random: SmallRng,
    /// Every point up to this one is taken.
    swept: Option<Point>,
    is_used_up: bool,
}

impl Search {
    /// `budget` only paces the search, which goes on for as long as it is asked. It may be `usize::MAX`.
    pub(crate) fn new(space: Arc<Space>, strategy: Strategy, goal: Goal, seed: u64, budget: usize) -> Search {
        let chooser = match strategy {
            Strategy::Annealing => Chooser::Annealing(Annealing::new(budget)),
            // The models are in `JointSearch`, which comes here only where they find nothing.
            Strategy::Random | Strategy::Model => Chooser::Random,
            Strategy::Exhaustive => Chooser::Exhaustive,
        };
        let random = SmallRng::seed_from_u64(seed);
        Self { space, goal, chooser, history: History::default(), random, swept: None, is_used_up: false }
    }

    /// A search that hands out the points in a random order.
    pub fn random(space: Arc<Space>, goal: Goal, seed: u64) -> Search {
        Self::new(space, Strategy::Random, goal, seed, usize::MAX)
    }

    /// A point that was never asked, claimed or told; `None` once there is none. It is pending until it is told.
    pub fn ask(&mut self) -> Option<Point> {
        if self.is_used_up {
            return None;
        }
        let point = match &mut self.chooser {
            Chooser::Annealing(annealing) => {
                annealing.propose(&self.space, &self.history, &mut self.random).or_else(|| self.draw())
            }
            Chooser::Random => self.draw(),
            Chooser::Exhaustive => None,
        };
        let point = point.or_else(|| self.sweep())?;
        self.claim(&point);
        Some(point)
    }

    /// Makes a point of the caller's choosing pending.
    pub fn claim(&mut self, point: &Point) {
        if self.history.taken.insert(point.clone()) && self.space.contains(point) {
            self.history.pending.push(point.clone());
        }
    }

    /// Records a result, `None` for a failure. The point need not have been asked; one outside the space is ignored.
    pub fn tell(&mut self, point: &Point, value: Option<f64>) {
        if self.space.contains(point) {
            self.history.taken.insert(point.clone());
            self.history.pending.retain(|pending| pending != point);
            self.history.results.push((point.clone(), self.goal.cost(value)));
        }
    }

    fn draw(&mut self) -> Option<Point> {
        (0..DRAWS)
            .map(|_| self.space.draw(&mut self.random))
            .find(|point| !self.history.taken.contains(point))
    }

    /// The first point not taken. Every strategy ends here, so that it stops exactly when the space is used up.
    fn sweep(&mut self) -> Option<Point> {
        loop {
            self.swept = self.space.after(self.swept.take());
            self.is_used_up = self.swept.is_none();
            if !self.history.taken.contains(self.swept.as_ref()?) {
                return self.swept.clone();
            }
        }
    }
}
