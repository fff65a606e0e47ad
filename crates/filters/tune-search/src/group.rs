//! One group's search: what to run next, what has run, and who has won.

use std::collections::VecDeque;
use std::sync::Arc;

use indexmap::IndexSet;
use records::Record;
use search::{Goal, JointSearch, Point, Search, Strategy};
use stats::{CONFIRMING_ROUNDS, Score, Standings};

use crate::args::Args;
use crate::objective::rank;
use crate::space::Problem;

const DEFAULT_BUDGET: u64 = 100;
const DEFAULT_FINALISTS: u16 = 3;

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
    /// The part of the budget that is left for the repeats.
    reserve: usize,
    phase: Phase,
}

enum Phase {
    Exploring,
    /// The repeats that are planned and not yet started. More are planned whenever all have ended.
    Confirming(VecDeque<Point>),
    Done,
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
        let default = problem.default.clone().filter(|default| space.contains(default));
        let finalists = usize::from(args.confirm.unwrap_or(DEFAULT_FINALISTS));
        let repeats = (finalists + usize::from(finalists > 0 && default.is_some())) * CONFIRMING_ROUNDS;
        // Unless the user asked for them, the repeats leave most of a small budget to the search.
        let affordable = if args.confirm.is_some() { budget / 2 } else { budget.saturating_add(1) / 4 };
        // Nor do they keep a space that fits the budget from being tried whole.
        let (budget, reserve) = match problem.small_size(index).filter(|&size| size <= budget) {
            Some(size) if args.confirm.is_none() => (budget.max(size + repeats), repeats),
            _ => (budget, repeats.min(affordable)),
        };
        Self {
            runs: Vec::new(),
            pending: 0,
            abandoned: 0,
            budget,
            best: None,
            goal,
            demanded: None,
            index,
            default,
            fallback: Search::random(Arc::clone(space), goal, seed),
            is_exhaustive: args.strategy == Strategy::Exhaustive,
            patience: args.patience as usize,
            queue: starts.into(),
            started: IndexSet::new(),
            finalists,
            reserve,
            phase: Phase::Exploring,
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
        let is_exploring = matches!(self.phase, Phase::Exploring);
        let new_point =
            if is_exploring { self.choose(search, are_all_failing) } else { self.demanded.take() };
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
        let is_allowed = used < self.budget && self.finalists > 0;
        if self.pending == 0
            && let Phase::Confirming(planned) = &self.phase
            && (planned.is_empty() || !is_allowed)
        {
            // A repeat that gives no result is planned again, but not without end.
            let may_go_on = is_allowed && self.abandoned < self.patience;
            let plan = if may_go_on {
                self.standings().plan(self.finalists).into_iter().cloned().collect()
            } else {
                VecDeque::new()
            };
            self.phase = if plan.is_empty() { Phase::Done } else { Phase::Confirming(plan) };
        }
        match &mut self.phase {
            Phase::Confirming(planned) if is_allowed => planned.pop_front(),
            _ => None,
        }
    }

    /// How many evaluations have ended, with or without a result.
    pub fn attempts(&self) -> usize {
        self.runs.len() + self.abandoned
    }

    pub fn exploring_budget(&self) -> usize {
        self.budget - self.reserve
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
        if matches!(self.phase, Phase::Exploring) {
            self.phase = Phase::Confirming(VecDeque::new());
        }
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
        // A finalist that has failed cannot win, so its other repeats are dropped.
        if let (Phase::Confirming(planned), None) = (&mut self.phase, run.value) {
            planned.retain(|point| *point != run.task.point);
        }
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

    pub fn standings(&self) -> Standings<&Point> {
        let cost = |value: f64| if self.goal == Goal::Minimize { value } else { -value };
        Standings::of(
            self.runs.iter().map(|run| (&run.task.point, run.value.map(cost))),
            self.default.as_ref(),
        )
    }

    fn run_of(&self, score: Option<Score>) -> Option<(&Run, f64)> {
        let run = &self.runs[score?.run];
        Some((run, run.value?))
    }

    /// The run that `point` counts with, and its value.
    pub fn result_of(&self, point: &Point) -> Option<(&Run, f64)> {
        self.run_of(self.standings().result_of(point))
    }

    /// Each configuration that was started, with the value that it counts with, if it gave one.
    pub fn values(&self) -> Vec<(Point, Option<f64>)> {
        let standings = self.standings();
        let value = |point| self.run_of(standings.result_of(point)).map(|(_, value)| value);
        self.started.iter().map(|point| (point.clone(), value(point))).collect()
    }

    /// The first runs that worked, the best first.
    pub fn ranking(&self) -> Vec<(&Run, f64)> {
        let firsts = self.runs.iter().filter(|run| !run.task.is_repeat);
        let mut ranking: Vec<(&Run, f64)> = firsts.filter_map(|run| Some((run, run.value?))).collect();
        ranking.sort_by(|a, b| rank(self.goal, a.1, b.1));
        ranking
    }

    /// Whether the finalists were to be measured again, and the search got that far.
    fn is_confirmed(&self) -> bool {
        self.finalists > 0 && matches!(self.phase, Phase::Done)
    }

    /// The group's winner. Without confirming, it is just the best so far.
    pub fn winner(&self) -> Option<(&Run, f64)> {
        if self.is_confirmed() { self.run_of(self.standings().winner()) } else { self.leader() }
    }

    pub fn leader(&self) -> Option<(&Run, f64)> {
        self.run_of(self.standings().leader())
    }
}
