//! What was found: the winners on stderr, and the files that were asked for.

mod html;
mod t4;

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use cli::{Output, note};
use search::Goal;

use crate::Args;
use crate::group::Group;
use crate::objective::Objective;
use crate::space::Problem;

pub struct Reports<'a>(&'a Args);

impl<'a> Reports<'a> {
    /// Tries the paths, and leaves nothing there that a kill would strand.
    pub fn open(args: &'a Args) -> Result<Self> {
        [&args.best, &args.t4, &args.html]
            .into_iter()
            .flatten()
            .filter(|path| path.is_dir() || !path.exists())
            .try_for_each(|path| Output::create(Some(path)).map(drop))?;
        Ok(Self(args))
    }

    pub fn write(self, problem: &Problem, objective: &Objective, groups: &[Group]) -> Result<()> {
        for (index, group) in groups.iter().enumerate() {
            note!("{}", summary(problem, objective, index, group));
        }
        let mut winners = groups.iter().filter_map(Group::winner);
        let best = to_file(&self.0.best, |out| {
            winners.try_for_each(|(run, _)| records::write_json(out, run.record.iter()))
        });
        let t4 = to_file(&self.0.t4, |out| writeln!(out, "{:#}", t4::document(problem, objective, groups)));
        to_file(&self.0.html, |out| html::write(out, problem, objective, groups)).and(best).and(t4)
    }
}

fn to_file(path: &Option<PathBuf>, write: impl FnOnce(&mut Output) -> std::io::Result<()>) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    let mut out = Output::create(Some(path))?;
    write(&mut out)?;
    Ok(out.finish()?)
}

fn summary(problem: &Problem, objective: &Objective, index: usize, group: &Group) -> String {
    let name = Some(problem.group_name(index))
        .filter(|name| !name.is_empty())
        .map_or_else(String::new, |name| format!(" for {name}"));
    let failed = group.runs.iter().filter(|run| run.value.is_none()).count();
    let counts = format!("{} evaluations, {failed} failed", group.runs.len());
    let Some((winner, value)) = group.winner() else { return format!("no winner{name} ({counts})") };
    let usual = group
        .runs
        .iter()
        .find(|run| Some(&run.task.point) == problem.default.as_ref())
        .and_then(|run| run.value);
    let gain = match usual {
        _ if Some(&winner.task.point) == problem.default.as_ref() => ", which is the default".into(),
        Some(usual) if usual > 0.0 && value > 0.0 => {
            let factor = if objective.goal == Goal::Minimize { usual / value } else { value / usual };
            format!(", {factor:.2} times as good as the default's {usual}")
        }
        _ => String::new(),
    };
    format!(
        "best{name}: {}: {} {value}{gain} ({counts})",
        problem.point_name(&winner.task.point),
        objective.field
    )
}
