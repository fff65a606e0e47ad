//! All groups together: the search that they share, and `--pick`.

use indexmap::IndexSet;
use search::{Evidence, Goal, JointSearch, Pick, Point, Sharing};

use crate::args::Args;
use crate::group::{self, Group, Run, Task};
use crate::space::Problem;
use crate::starts::Start;

/// A shared model makes a longer journal's choices no second time, since that would delay the run by minutes.
const MOST_REPLAYED: usize = 1000;

pub struct Tuning<'a> {
    pub groups: Vec<Group>,
    problem: &'a Problem,
    goal: Goal,
    search: JointSearch,
    /// How many configurations `--pick` asks for.
    picks: Option<usize>,
    /// The choice of `--pick`, once nothing that it rests on is lacking.
    picked: Option<Pick>,
}

impl<'a> Tuning<'a> {
    pub fn new(args: &Args, problem: &'a Problem, goal: Goal, starts: Vec<Start>) -> Self {
        let sharing = if args.apart { Sharing::Apart } else { Sharing::Together };
        let mut search = JointSearch::new(
            &problem.together,
            args.strategy,
            sharing,
            goal,
            args.seed,
            group::budget(args, problem),
        );
        let mut groups = Vec::new();
        for (index, Start { points, earlier }) in starts.into_iter().enumerate() {
            for earlier in earlier {
                search.learn(index, earlier);
            }
            groups.push(Group::new(args, problem, index, goal, points));
        }
        Self { groups, problem, goal, search, picks: args.pick.map(usize::from), picked: None }
    }

    /// Gives a task of the group with the fewest under way, since a search chooses best when it knows all earlier
    /// results. `are_all_failing` says that the groups together have had many failures and no success.
    pub fn next(&mut self, are_all_failing: bool) -> Option<(usize, Task)> {
        let mut order: Vec<usize> = (0..self.groups.len()).collect();
        order.sort_by_key(|&group| (self.groups[group].pending, self.groups[group].runs.len()));
        order
            .into_iter()
            .find_map(|group| Some((group, self.groups[group].next(&mut self.search, are_all_failing)?)))
    }

    pub fn finish(&mut self, group: usize, run: Run) {
        self.groups[group].pending -= 1;
        self.groups[group].add(&mut self.search, run);
    }

    /// Takes a journal's runs. For as long as they are what the search would choose, it is made to choose them, so
    /// that it goes on as if it had never been stopped.
    pub fn replay(&mut self, runs: Vec<(usize, Run)>) {
        let mut counts = vec![0; self.groups.len()];
        for (group, _) in &runs {
            counts[*group] += 1;
        }
        let mut is_in_step: Vec<bool> =
            self.groups.iter().zip(counts).map(|(group, count)| count < group.exploring_budget()).collect();
        if self.search.is_shared() {
            let goes_on = is_in_step.contains(&true);
            is_in_step.fill(goes_on && runs.len() <= MOST_REPLAYED);
        }
        for (group, run) in runs {
            if is_in_step[group]
                && !run.task.is_repeat
                && !self.groups[group].chooses(&mut self.search, &run.task.point)
            {
                is_in_step[group] = false;
                if self.search.is_shared() {
                    is_in_step.fill(false);
                }
            }
            self.groups[group].add(&mut self.search, run);
        }
    }

    /// Plans the evaluations that `--pick` lacks, and says whether there are any. Nothing may be under way.
    pub fn plan_pick(&mut self) -> bool {
        let Some(pick) = self.pick(Evidence::Guessed) else { return false };
        if pick.lacking.is_empty() {
            if self.try_where_nothing_worked(&pick) {
                return true;
            }
            self.picked = Some(pick);
            return false;
        }
        for &group in &pick.lacking {
            self.groups[group].demanded = pick.assigned[group].clone();
        }
        true
    }

    /// A pick leaves out a group without a result, such as one that `--max-time` never reached. This plans a chosen
    /// configuration for each of those that has yet to try one, and says whether there are any.
    fn try_where_nothing_worked(&mut self, pick: &Pick) -> bool {
        let chosen: IndexSet<&Point> = pick.assigned.iter().flatten().collect();
        let mut is_planned = false;
        for (group, posed) in self.groups.iter_mut().zip(&self.problem.groups) {
            if group.best.is_none() {
                let untried =
                    chosen.iter().find(|point| posed.space.contains(point) && !group.has_started(point));
                group.demanded = untried.map(|&point| point.clone());
                is_planned |= group.demanded.is_some();
            }
        }
        is_planned
    }

    /// The choice of `--pick`. After a run that was cut short, it rests on what happens to be measured.
    pub fn take_pick(&mut self) -> Option<Pick> {
        self.picked.take().or_else(|| self.pick(Evidence::Measured))
    }

    fn pick(&self, evidence: Evidence) -> Option<Pick> {
        let count = self.picks?;
        let results: Vec<_> = self.groups.iter().map(Group::values).collect();
        Some(search::pick(&self.problem.together, self.goal, &results, count, evidence))
    }
}
