//! `tune-search`: finds the best configuration of a kernel in few evaluations.
//!
//! A file becomes a `space::Problem`. Each of its groups has a `group::Group`, which asks the `search` crate
//! what to try and remembers the results. `schedule` shares the workers among the groups, `evaluate` runs the
//! command, and `report` tells what was found.

mod args;
mod evaluate;
mod group;
mod objective;
mod report;
mod schedule;
mod space;
mod starts;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use cli::{Exit, Output};

pub use args::Args;
use group::Group;
use objective::Objective;
use report::Reports;
use space::Problem;

/// Runs the filter, or one of its supervising processes.
pub fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|first| first == "--keeper") {
        return ExitCode::from(u8::from(child::keeper::serve().is_err()));
    }
    cli::main(run)
}

fn run(args: Args) -> Result<Exit> {
    let objective = Objective::new(&args);
    let problem = Problem::read(&args.space, &objective.field)?;
    let starts = starts::read(&args.start, &problem, &objective)?;
    if args.count || args.list {
        return describe(&problem, args.count);
    }
    let program = Path::new(&args.command[0]);
    let is_runnable = program.to_string_lossy().contains('{') || child::is_runnable(program);
    ensure!(is_runnable, "cannot run {}: there is no such program", program.display());
    // Opened first: a bad path must not show only after hours of work.
    let reports = Reports::open(&args)?;
    let mut groups: Vec<Group> = starts
        .into_iter()
        .enumerate()
        .map(|(index, starts)| Group::new(&args, &problem, index, objective.goal, starts))
        .collect();
    let ended = schedule::run(&args, &problem, &objective, &mut groups);
    if groups.iter().all(|group| group.runs.is_empty()) {
        return Ok(ended?.map_or(Exit::Bad, Exit::Signal));
    }
    // What was found is told even if the run was cut short.
    let reported = reports.write(&problem, &objective, &groups);
    let signal = ended?;
    reported?;
    Ok(signal.map_or(Exit::bad_if(groups.iter().any(|group| group.winner().is_none())), Exit::Signal))
}

fn describe(problem: &Problem, is_counted: bool) -> Result<Exit> {
    let mut out = Output::stdout()?;
    if is_counted {
        writeln!(
            out,
            "{}",
            problem.size().context("the space is too large to count under its constraints")?
        )?;
    } else {
        for (index, group) in problem.groups.iter().enumerate() {
            group
                .space
                .points()
                .try_for_each(|point| records::write_json(&mut out, problem.record(index, &point).iter()))?;
        }
    }
    out.finish()?;
    Ok(Exit::Good)
}
