//! One group's search: what to run next, what has run, and who has won.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use indexmap::IndexSet;
use records::Record;
use search::{Goal, JointSearch, Point, Search, Strategy};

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
    /// A configuration that `--pick` needs measured, whatever the budget.
    pub demanded: Option<Point>,
    index: usize,
    goal: Goal,
    default: Option<Point>,
    /// A random search, used while a sweep or the given starts yield only failures.
    fallback: Search,
    is_exhaustive: bool,
    patience: usize,
    /// The configurations to try before the search is asked.
    queue: VecDeque<Point>,
    started: IndexSet<Point>,
    finalists: usize,
    is_exploring: bool,
    /// The runs of `--confirm` that are still to do. They are planned when exploring has ended.
    repeats: Option<VecDeque<Point>>,
}

/// The most evaluations for each group.
pub fn budget(args: &Args, problem: &Problem) -> usize {
    let is_unlimited = args.strategy == Strategy::Exhaustive || args.max_time.is_some();
    let usual = if is_unlimited { u64::MAX } else { problem.budget.unwrap_or(DEFAULT_BUDGET) };
    usize::try_from(args.budget.unwrap_or(usual)).unwrap_or(usize::MAX)
}

impl Group {
    pub fn new(args: &Args, problem: &Problem, index: usize, goal: Goal, mut starts: Vec<Point>) -> Self {
        let budget = budget(args, problem);
        // A whole earlier run, given as the start, must leave room to search.
        starts.truncate((budget / 2).max(10));
        let seed = args.seed.wrapping_add((index as u64) << 32);
        let space = &problem.groups[index].space;
        Self {
            runs: Vec::new(),
            pending: 0,
            abandoned: 0,
            budget,
            best: None,
            goal,
            demanded: None,
            index,
            default: problem.default.clone().filter(|default| space.contains(default)),
            fallback: Search::random(Arc::clone(space), goal, seed),
            is_exhaustive: args.strategy == Strategy::Exhaustive,
            patience: args.patience as usize,
            queue: starts.into(),
            started: IndexSet::new(),
            finalists: args.confirm.into(),
            is_exploring: true,
            repeats: None,
        }
    }

    /// Gives the next task, or `None` if that depends on pending runs or the group is done.
    /// `are_all_failing` says that the groups together have had many failures and no success.
    pub fn next(&mut self, search: &mut JointSearch, are_all_failing: bool) -> Option<Task> {
        // The repeats of an earlier, shorter run count too, or none would be left for this one's.
        let used = self.attempts() + self.pending;
        let has_given_up = self.best.is_none() && self.attempts() >= 2 * self.patience;
        if used >= self.exploring_budget() || has_given_up {
            self.stop_exploring();
        }
        let new_point =
            if self.is_exploring { self.choose(search, are_all_failing) } else { self.demanded.take() };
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

    pub fn exploring_budget(&self) -> usize {
        let finalists = self.finalists + usize::from(self.finalists > 0 && self.default.is_some());
        self.budget - (finalists * ROUNDS).min(self.budget / 2)
    }

    fn choose(&mut self, search: &mut JointSearch, are_all_failing: bool) -> Option<Point> {
        let is_failing =
            are_all_failing || (self.best.is_none() && self.runs.len() >= self.patience.div_ceil(2));
        let tries_random = is_failing && (self.is_exhaustive || !self.queue.is_empty());
        loop {
            let random = if tries_random { self.fallback.ask() } else { None };
            let Some(point) = random.or_else(|| self.queue.pop_front()) else {
                return search.ask(self.index);
            };
            if !self.started.contains(&point) {
                search.claim(self.index, &point);
                return Some(point);
            }
        }
    }

    pub fn has_started(&self, point: &Point) -> bool {
        self.started.contains(point)
    }

    /// Starts no more new configurations.
    pub fn stop_exploring(&mut self) {
        self.is_exploring = false;
    }

    /// Ends a pending evaluation that gave no result. The search learns nothing from it.
    pub fn abandon(&mut self) {
        self.pending -= 1;
        self.abandoned += 1;
    }

    pub fn add(&mut self, search: &mut JointSearch, run: Run) {
        if !run.task.is_repeat {
            search.tell(self.index, &run.task.point, run.value);
            self.started.insert(run.task.point.clone());
        }
        self.best = self.best.into_iter().chain(run.value).min_by(|a, b| rank(self.goal, *a, *b));
        self.runs.push(run);
    }

    /// Makes the next choice, and says whether it is `point`. Any other is kept for later.
    pub fn chooses(&mut self, search: &mut JointSearch, point: &Point) -> bool {
        match self.choose(search, false) {
            Some(chosen) if chosen != *point => {
                self.queue.push_front(chosen);
                false
            }
            _ => true,
        }
    }

    /// Each configuration that was started, with the value that it counts with, if it gave one.
    pub fn values(&self) -> Vec<(Point, Option<f64>)> {
        let repeated: HashSet<&Point> =
            self.runs.iter().filter(|run| run.task.is_repeat).map(|run| &run.task.point).collect();
        let mut values: Vec<_> = self.started.iter().map(|point| (point.clone(), None)).collect();
        for run in self.runs.iter().filter(|run| !run.task.is_repeat) {
            let point = &run.task.point;
            if let Some(index) = self.started.get_index_of(point) {
                values[index].1 = if repeated.contains(point) {
                    self.result_of(point).map(|(_, value)| value)
                } else {
                    run.value
                };
            }
        }
        values
    }

    /// The run that `point` counts with: the median of its repeats, or else its first. It has none if any failed.
    pub fn result_of(&self, point: &Point) -> Option<(&Run, f64)> {
        if self.repeats_of(point).any(|repeat| repeat.value.is_none()) {
            return None;
        }
        let first =
            || self.runs.iter().find(|run| run.task.point == *point).and_then(|run| Some((run, run.value?)));
        self.median_repeat(point).or_else(first)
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
        // The default runs first, often on a cold device, and every gain is measured against it.
        let default = finalists
            .iter()
            .copied()
            .skip(self.finalists)
            .find(|(run, _)| Some(&run.task.point) == self.default.as_ref());
        finalists.truncate(self.finalists);
        if let Some(default) = default.filter(|_| self.finalists > 0) {
            finalists.insert(1, default);
        }
        finalists.truncate(allowed);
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
