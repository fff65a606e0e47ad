//! `--start`: what each group tries first, and which earlier results it learns from.

mod foreign;
mod source;

use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Result, ensure};
use indexmap::IndexSet;
use search::{Earlier, Point, Strategy};

use crate::args::Args;
use crate::objective::{Objective, rank};
use crate::space::Problem;
use source::Source;
pub use source::{has_other_groups, is_like_ours};

/// Up to this many results are taken for a list of winners, and all are tried.
const MOST_WINNERS: usize = 10;
/// A group that has no results of its own takes those of this many of the nearest groups.
const NEAREST_GROUPS: usize = 3;

/// How one group begins.
pub struct Start {
    /// The configurations to try first.
    pub points: Vec<Point>,
    /// The searches to learn from, with the nearest first.
    pub earlier: Vec<Rc<Earlier>>,
}

pub fn read(args: &Args, problem: &Problem, objective: &Objective) -> Result<Vec<Start>> {
    let mut sources = Vec::new();
    for path in &args.start {
        let is_best = args.best.as_ref().is_some_and(|best| cli::would_overwrite(best, path));
        let read = source::read(path, is_best, problem, objective)?;
        ensure!(
            !is_best || read.iter().all(|source| source.results.len() <= MOST_WINNERS),
            "--best {} would overwrite --start, which holds a whole search; name another file",
            path.display()
        );
        sources.extend(read);
    }
    let learn = |source: &Source| {
        // Among many groups even a short search says more to the model than it would as a list to measure again.
        let is_search =
            source.results.len() > MOST_WINNERS || (problem.groups.len() > 1 && source.names_group());
        if args.strategy != Strategy::Model || !is_search {
            return None;
        }
        Earlier::new(Arc::clone(problem.together.union()), objective.goal, &source.results).map(Rc::new)
    };
    let sources: Vec<(&Source, Option<Rc<Earlier>>)> =
        sources.iter().map(|source| (source, learn(source))).collect();
    Ok((0..problem.groups.len()).map(|group| of_group(group, &sources, problem, objective)).collect())
}

/// The default comes first, and then the winners that suit the group, the nearest and best first.
fn of_group(
    group: usize,
    sources: &[(&Source, Option<Rc<Earlier>>)],
    problem: &Problem,
    objective: &Objective,
) -> Start {
    let mut sources: Vec<_> =
        sources.iter().map(|(source, earlier)| (source.distance(problem, group), source, earlier)).collect();
    sources.sort_by(|a, b| a.0.total_cmp(&b.0));
    let of_groups: Vec<f64> = sources
        .iter()
        .filter(|(_, source, _)| source.names_group())
        .map(|(distance, ..)| *distance)
        .collect();
    let has_own = of_groups.first() == Some(&0.0);
    let reach =
        if has_own { 0.0 } else { of_groups.get(NEAREST_GROUPS - 1).copied().unwrap_or(f64::INFINITY) };
    let (mut winners, mut earlier) = (Vec::new(), Vec::new());
    for (distance, source, search) in sources.into_iter().filter(|(distance, ..)| *distance <= reach) {
        match search {
            Some(search) => earlier.push(Rc::clone(search)),
            None => winners.extend(source.winners().map(|(point, value)| (distance, point, *value))),
        }
    }
    winners.sort_by(|a, b| {
        a.0.total_cmp(&b.0).then(match (a.2, b.2) {
            (Some(a), Some(b)) => rank(objective.goal, a, b),
            (a, b) => a.is_some().cmp(&b.is_some()),
        })
    });
    let points: IndexSet<&Point> =
        problem.default.iter().chain(winners.iter().map(|(_, point, _)| *point)).collect();
    let points = points.into_iter().filter(|point| problem.groups[group].space.contains(point));
    Start { points: points.cloned().collect(), earlier }
}
