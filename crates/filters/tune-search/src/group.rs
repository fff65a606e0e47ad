//! One group's search: what to run next, what has run, and who has won.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use records::Record;
use search::{Goal, Point, Search, Strategy};

use crate::args::Args;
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
    /// The objective's value, or `None` if the evaluation failed.
    pub value: Option<f64>,
}

pub struct Group {
    pub runs: Vec<Run>,
    /// How many evaluations are under way.
    pub pending: usize,
    /// How many evaluations gave no result, because they were stopped from outside or could not be started.
    pub abandoned: usize,
    pub budget: usize,
    /// The best value among `runs`.
    pub best: Option<f64>,
    goal: Goal,
    search: Search,
    /// A random search, used while a sweep or the given starts yield only failures.
    fallback: Search,
    is_exhaustive: bool,
    patience: usize,
    /// The configurations to try before the search is asked.
    queue: VecDeque<Point>,
    started: HashSet<Point>,
    finalists: usize,
    is_exploring: bool,
    /// The runs of `--confirm` that are still to do. They are planned when exploring has ended.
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
            abandoned: 0,
            budget,
            best: None,
            goal,
            search: search(args.strategy),
            fallback: search(Strategy::Random),
            is_exhaustive,
            patience: args.patience as usize,
            queue: starts.into(),
            started: HashSet::new(),
            finalists: args.confirm.into(),
            is_exploring: true,
            repeats: None,
        }
    }

    /// Gives the next task, or `None` if that depends on pending runs or the group is done.
    /// `are_all_failing` says that the groups together have had many failures and no success.
    pub fn next(&mut self, are_all_failing: bool) -> Option<Task> {
        // The repeats of an earlier, shorter run count too, or none would be left for this one's.
        let used = self.attempts() + self.pending;
        let has_given_up = self.best.is_none() && self.attempts() >= 2 * self.patience;
        if used >= self.exploring_budget() || has_given_up {
            self.stop_exploring();
        }
        let new_point = if self.is_exploring { self.choose(are_all_failing) } else { None };
        let task = match new_point {
            Some(point) => Task { point, is_repeat: false },
            None => {
                self.stop_exploring();
                Task { point: self.next_repeat(used)?, is_repeat: true }
            }
        };
        self.started.insert(task.point.clone());
        self.pending += 1;
        Some(task)
    }

    fn next_repeat(&mut self, used: usize) -> Option<Point> {
        if self.repeats.is_none() && self.pending == 0 {
            self.repeats = Some(self.plan_repeats());
        }
        if used >= self.budget {
            return None;
        }
        self.repeats.as_mut()?.pop_front()
    }

    /// How many evaluations have ended, with or without a result.
    pub fn attempts(&self) -> usize {
        self.runs.len() + self.abandoned
    }

    fn exploring_budget(&self) -> usize {
        self.budget - (self.finalists * ROUNDS).min(self.budget / 2)
    }

    fn choose(&mut self, are_all_failing: bool) -> Option<Point> {
        let is_failing =
            are_all_failing || (self.best.is_none() && self.runs.len() >= self.patience.div_ceil(2));
        let tries_random = is_failing && (self.is_exhaustive || !self.queue.is_empty());
        loop {
            let random = if tries_random { self.fallback.ask() } else { None };
            let Some(point) = random.or_else(|| self.queue.pop_front()) else { return self.search.ask() };
            if !self.started.contains(&point) {
                self.search.claim(&point);
                return Some(point);
            }
        }
    }

    /// Starts no more new configurations.
    pub fn stop_exploring(&mut self) {
        self.is_exploring = false;
    }

    pub fn finish(&mut self, run: Run) {
        self.pending -= 1;
        self.add(run);
    }

    /// Ends a pending evaluation that gave no result. The search learns nothing from it.
    pub fn abandon(&mut self) {
        self.pending -= 1;
        self.abandoned += 1;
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
            if is_in_step
                && !run.task.is_repeat
                && let Some(chosen) = self.choose(false)
                && chosen != run.task.point
            {
                is_in_step = false;
                self.queue.push_front(chosen);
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

    fn repeats_of<'a>(&'a self, point: &Point) -> impl Iterator<Item = &'a Run> {
        self.runs.iter().filter(move |run| run.task.is_repeat && run.task.point == *point)
    }

    /// Plans the repeats round by round, so that a drift in the device's speed favours no finalist.
    fn plan_repeats(&self) -> VecDeque<Point> {
        let allowed = self.budget.saturating_sub(self.started.len());
        let mut finalists = self.ranking();
        finalists.truncate(self.finalists.min(allowed));
        let mut plan = VecDeque::new();
        for round in 0..ROUNDS.min(allowed / finalists.len().max(1)) {
            for (run, _) in &finalists {
                if self.repeats_of(&run.task.point).count() <= round {
                    plan.push_back(run.task.point.clone());
                }
            }
        }
        plan
    }

    /// The best run. A configuration that was measured again counts with the median of its repeats, because its
    /// first run was chosen for being good and so flatters it. One with a failed repeat cannot win.
    pub fn winner(&self) -> Option<(&Run, f64)> {
        let is_reliable = |run: &Run| self.repeats_of(&run.task.point).all(|repeat| repeat.value.is_some());
        let mut candidates = Vec::new();
        for run in &self.runs {
            if run.task.is_repeat && is_reliable(run) {
                candidates.extend(self.median_repeat(&run.task.point));
            }
        }
        // The leader has no repeats if the run was cut short, or went on after an earlier one had confirmed.
        if let Some((leader, value)) = self.ranking().into_iter().find(|(run, _)| is_reliable(run))
            && self.repeats_of(&leader.task.point).next().is_none()
        {
            candidates.push((leader, value));
        }
        candidates.into_iter().min_by(|a, b| rank(self.goal, a.1, b.1))
    }

    fn median_repeat(&self, point: &Point) -> Option<(&Run, f64)> {
        let mut repeats: Vec<(&Run, f64)> =
            self.repeats_of(point).filter_map(|run| Some((run, run.value?))).collect();
        repeats.sort_by(|a, b| rank(self.goal, a.1, b.1));
        repeats.get(repeats.len() / 2).copied()
    }
}
