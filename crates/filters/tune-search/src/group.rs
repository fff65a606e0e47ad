//! One group's search: what to run next, what has run, and who has won.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use records::Record;
use search::{Goal, Point, Search, Strategy};

use crate::Args;
use crate::objective::rank;
use crate::space::Problem;

const DEFAULT_BUDGET: u64 = 100;
/// How often `--confirm` measures each finalist, if the budget allows.
const ROUNDS: usize = 3;

/// An evaluation to do.
pub struct Task {
    pub point: Point,
    /// Whether it confirms an earlier one.
    pub is_repeat: bool,
}

/// A finished evaluation.
pub struct Run {
    pub task: Task,
    pub record: Record,
    /// `None` if it failed.
    pub value: Option<f64>,
}

pub struct Group {
    pub runs: Vec<Run>,
    pub pending: usize,
    pub budget: usize,
    /// The best value among `runs`.
    pub best: Option<f64>,
    goal: Goal,
    search: Search,
    /// Nothing may work in the corner where a sweep begins, or among the starts. This one looks elsewhere.
    scout: Search,
    is_exhaustive: bool,
    patience: usize,
    /// To be tried before the search is asked.
    queue: VecDeque<Point>,
    started: HashSet<Point>,
    finalists: usize,
    is_exploring: bool,
    repeats: Option<VecDeque<Point>>,
}

impl Group {
    pub fn new(args: &Args, problem: &Problem, index: usize, goal: Goal, mut starts: Vec<Point>) -> Self {
        let is_exhaustive = matches!(args.strategy, Strategy::Exhaustive);
        let usual = if is_exhaustive || args.max_time.is_some() {
            u64::MAX
        } else {
            problem.budget.unwrap_or(DEFAULT_BUDGET)
        };
        let budget = usize::try_from(args.budget.unwrap_or(usual)).unwrap_or(usize::MAX);
        // A whole earlier run, given as the start, must leave room to search.
        starts.truncate((budget / 2).max(10));
        let seed = args.seed.wrapping_add((index as u64) << 32);
        let search =
            |strategy| Search::new(Arc::clone(&problem.groups[index].space), strategy, goal, seed, budget);
        Self {
            runs: Vec::new(),
            pending: 0,
            budget,
            best: None,
            goal,
            search: search(args.strategy),
            scout: search(Strategy::Random),
            is_exhaustive,
            patience: args.patience as usize,
            queue: starts.into(),
            started: HashSet::new(),
            finalists: args.confirm.into(),
            is_exploring: true,
            repeats: None,
        }
    }

    /// What to run now; `None` if that depends on pending runs, or if the group is done.
    /// `is_run_lost` tells that the groups together have had many failures and nothing else.
    pub fn next(&mut self, is_run_lost: bool) -> Option<Task> {
        let used = self.runs.len() + self.pending;
        let has_given_up = self.best.is_none() && self.runs.len() >= 2 * self.patience;
        // The repeats of an earlier, shorter run count too, or none would be left for this one's.
        self.is_exploring &= used < self.exploring_budget() && !has_given_up;
        let task = match self.is_exploring.then(|| self.choose(is_run_lost)).flatten() {
            Some(point) => Task { point, is_repeat: false },
            None => {
                self.is_exploring = false;
                if self.repeats.is_none() && self.pending == 0 {
                    self.repeats = Some(self.plan_repeats());
                }
                Task {
                    point: self.repeats.as_mut().filter(|_| used < self.budget)?.pop_front()?,
                    is_repeat: true,
                }
            }
        };
        self.started.insert(task.point.clone());
        self.pending += 1;
        Some(task)
    }

    fn exploring_budget(&self) -> usize {
        self.budget - (self.finalists * ROUNDS).min(self.budget / 2)
    }

    fn choose(&mut self, is_run_lost: bool) -> Option<Point> {
        let is_lost = is_run_lost || (self.best.is_none() && self.runs.len() >= self.patience.div_ceil(2));
        let is_scouting = is_lost && (self.is_exhaustive || !self.queue.is_empty());
        let given = std::iter::from_fn(|| is_scouting.then(|| self.scout.ask()).flatten())
            .chain(std::iter::from_fn(|| self.queue.pop_front()))
            .find(|point| !self.started.contains(point));
        given.inspect(|point| self.search.claim(point)).or_else(|| self.search.ask())
    }

    /// Starts no more new configurations.
    pub fn stop_exploring(&mut self) {
        self.is_exploring = false;
    }

    pub fn finish(&mut self, run: Run) {
        self.pending -= 1;
        self.add(run);
    }

    fn add(&mut self, run: Run) {
        if !run.task.is_repeat {
            self.search.tell(&run.task.point, run.value);
            self.started.insert(run.task.point.clone());
        }
        self.best = self.best.into_iter().chain(run.value).min_by(|a, b| rank(self.goal, *a, *b));
        self.runs.push(run);
    }

    /// Takes a journal's runs. For as long as they are what the search would choose, it is made to choose
    /// them, so that it goes on as if it had never been stopped.
    pub fn replay(&mut self, runs: Vec<Run>) {
        let mut is_in_step = runs.len() < self.exploring_budget();
        for run in runs {
            if is_in_step && !run.task.is_repeat {
                let other = self.choose(false).filter(|point| *point != run.task.point);
                is_in_step = other.is_none();
                other.into_iter().for_each(|point| self.queue.push_front(point));
            }
            self.add(run);
        }
    }

    /// The first runs that worked, the best first.
    pub fn ranking(&self) -> Vec<(&Run, f64)> {
        let firsts = self.runs.iter().filter(|run| !run.task.is_repeat);
        let mut ranking: Vec<(&Run, f64)> = firsts.filter_map(|run| Some((run, run.value?))).collect();
        ranking.sort_by(|a, b| rank(self.goal, a.1, b.1));
        ranking
    }

    fn repeats_of(&self, point: &Point) -> impl Iterator<Item = &Run> {
        self.runs.iter().filter(move |run| run.task.is_repeat && run.task.point == *point)
    }

    /// Round by round, so that a drift in the device's speed favours none.
    fn plan_repeats(&self) -> VecDeque<Point> {
        let (mut finalists, allowed) = (self.ranking(), self.budget.saturating_sub(self.started.len()));
        finalists.truncate(self.finalists.min(allowed));
        let rounds = ROUNDS.min(allowed / finalists.len().max(1));
        let of_round = |round: usize| {
            finalists
                .iter()
                .map(|(run, _)| &run.task.point)
                .filter(move |point| self.repeats_of(point).count() <= round)
        };
        (0..rounds).flat_map(of_round).cloned().collect()
    }

    /// The best run. Where some were measured again, it is the middle one of the repeats of the best of those:
    /// their first runs were chosen for being good, and so flatter them.
    pub fn winner(&self) -> Option<(&Run, f64)> {
        let repeats: Vec<&Run> = self.runs.iter().filter(|run| run.task.is_repeat).collect();
        let is_reliable = |run: &Run| {
            repeats.iter().all(|repeat| repeat.value.is_some() || repeat.task.point != run.task.point)
        };
        let middle = |finalist: &&Run| {
            let mut own: Vec<(&Run, f64)> = repeats
                .iter()
                .filter(|run| run.task.point == finalist.task.point)
                .filter_map(|run| Some((*run, run.value?)))
                .collect();
            own.sort_by(|a, b| rank(self.goal, a.1, b.1));
            own.get(own.len() / 2).copied()
        };
        let confirmed = repeats
            .iter()
            .filter(|run| is_reliable(run))
            .filter_map(middle)
            .min_by(|a, b| rank(self.goal, a.1, b.1));
        // The leader has no repeats if the run was cut short, or went on after an earlier one had confirmed.
        let leader = self.ranking().into_iter().find(|(run, _)| is_reliable(run));
        let unconfirmed = leader.filter(|(run, _)| self.repeats_of(&run.task.point).next().is_none());
        confirmed.into_iter().chain(unconfirmed).min_by(|a, b| rank(self.goal, a.1, b.1))
    }
}
