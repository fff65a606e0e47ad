//! What was found: the winners on stderr, and the files that were asked for.

mod html;
mod t4;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail};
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
        let place = |path: &PathBuf| path.canonicalize().or_else(|_| std::path::absolute(path));
        let mut taken = vec![("the space", place(&args.space)?)];
        taken.extend(args.journal.as_ref().map(place).transpose()?.map(|path| ("--journal", path)));
        for (option, path) in [("--best", &args.best), ("--t4", &args.t4), ("--html", &args.html)] {
            // Merely opening a named pipe would end its reader.
            let is_stream = |path: &PathBuf| {
                path.as_os_str() == "-" || (path.exists() && !path.is_file() && !path.is_dir())
            };
            let Some(path) = path.as_ref().filter(|path| !is_stream(path)) else { continue };
            Output::create(Some(path))?;
            let own = place(path)?;
            if let Some((other, _)) = taken.iter().find(|(_, other)| *other == own) {
                bail!("{option} {} would overwrite {other}; name another file", path.display());
            }
            taken.push((option, own));
        }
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

/// To three digits.
pub fn rounded(value: f64) -> String {
    let short = format!("{value:.2e}");
    let is_plain = |value: &f64| *value == 0.0 || (1e-4..1e6).contains(&value.abs());
    short.parse().ok().filter(is_plain).map_or(short, |value| value.to_string())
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
        _ if value == 0.0 && records::field::is_time(&objective.field) => {
            " (warning: a kernel that takes no time may not have run)".into()
        }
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
