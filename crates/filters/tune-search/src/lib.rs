//! `tune-search`: finds the best configuration of a kernel in few evaluations.
//!
//! A file becomes a `space::Problem`. Each of its groups has a `group::Group`, which asks the `search` crate
//! what to try and remembers the results. `schedule` shares the workers among the groups, `evaluate` runs the
//! command, and `report` tells what was found.

mod args;
mod evaluate;
mod group;
mod lane;
mod objective;
mod report;
mod resume;
mod schedule;
mod serve;
mod shared;
mod space;
mod starts;
mod stored;
mod tuning;
mod turns;
mod winners;

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use cli::{Exit, Output, note};

use args::Args;
use group::Group;
use objective::Objective;
use report::{Reports, Results};
use space::Problem;
use tuning::Tuning;
use winners::Winners;

/// Runs the filter, or one of its supervising processes.
pub fn main() -> ExitCode {
    child::keeper::serve_if_asked().unwrap_or_else(|| cli::main(run))
}

fn run(args: Args) -> Result<Exit> {
    let objective = Objective::new(&args);
    let problem = Problem::read(&args.space, args.groups.as_deref(), &objective.field)?;
    let starts = starts::read(&args, &problem, &objective)?;
    if args.count || args.list {
        return describe(&problem, args.count);
    }
    let program = Path::new(&args.command[0]);
    let is_runnable = program.to_string_lossy().contains('{') || child::is_runnable(program);
    ensure!(is_runnable, "cannot run {}: there is no such program", program.display());
    // The reports are opened first, so that a bad path does not show only after hours of work.
    let reports = Reports::open(&args, &problem)?;
    if let Some(best) = args.best.as_deref().filter(|best| best.is_file()) {
        stored::read(best, &problem, false).context("--best would lose the winners that it holds")?;
    }
    let mut tuning = Tuning::new(&args, &problem, objective.goal, starts);
    let ended = schedule::run(&args, &problem, &objective, &mut tuning);
    if ended.as_ref().is_err_and(cli::is_closed_pipe) {
        bail!(
            "the output was closed before the search was done, so no winner is named and no report is written"
        );
    }
    // What was found is told even if a signal or trouble with the machine cut the search short.
    let pick = tuning.take_pick();
    let groups = &tuning.groups;
    let mut winners = Winners::of(groups, pick.as_ref());
    let without_winner: Vec<usize> =
        (0..groups.len()).filter(|&group| winners.of_group(group).is_none()).collect();
    let mut reported = Ok(());
    if groups.iter().any(|group| !group.runs.is_empty()) {
        let is_complete = matches!(ended, Ok(None));
        let _lock = keep_stored_winners(&args, &problem, &objective, groups, &mut winners, is_complete)?;
        let winners = &winners;
        reported =
            reports.write(Results { problem: &problem, objective: &objective, groups, winners, is_complete });
    }
    let signal = ended?;
    cli::ignore_closed_pipe(reported)?;
    match signal {
        Some(signal) => Ok(Exit::Signal(signal)),
        None => verdict(groups, &without_winner),
    }
}

/// Adds to `winners` those that `--best` holds and must not lose. The file stays locked while the result lives.
fn keep_stored_winners(
    args: &Args,
    problem: &Problem,
    objective: &Objective,
    groups: &[Group],
    winners: &mut Winners,
    is_complete: bool,
) -> Result<Option<File>> {
    let Some(path) = args.best.as_deref().filter(|path| !cli::is_stream(path)) else { return Ok(None) };
    if winners.of_groups.is_empty() && !path.exists() {
        return Ok(None);
    }
    let lock = journal::lock::for_replacing(path)?;
    let is_start = args.start.iter().any(|start| cli::would_overwrite(path, start));
    let former = stored::read(path, problem, is_start)?;
    // The best so far of a search that was cut short must not replace a better winner.
    let kept = winners.keep(former, is_start || !is_complete, problem, objective, groups);
    if kept > 0 {
        let noun = if kept == 1 { "winner" } else { "winners" };
        note!("--best keeps {kept} earlier {noun} that this run did not replace");
    }
    Ok(Some(lock))
}

/// The exit status of a search that ran to its end.
fn verdict(groups: &[Group], without_winner: &[usize]) -> Result<Exit> {
    let abandoned: usize = groups.iter().map(|group| group.abandoned).sum();
    if abandoned > 0 {
        let message = format!(
            "{abandoned} evaluations were cut short or disturbed, and gave no result; run the search again to try them"
        );
        ensure!(without_winner.iter().all(|&group| groups[group].abandoned == 0), message);
        note!("{message}");
    }
    Ok(Exit::bad_if(!without_winner.is_empty()))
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
            for point in group.space.points() {
                records::write_json(&mut out, problem.record(index, &point).iter())?;
            }
        }
    }
    out.finish()?;
    Ok(Exit::Good)
}
