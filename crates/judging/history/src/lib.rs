//! Finds the commit at which each case shifted.
//!
//! `commits` reads the results of each commit, `order` sorts the commits, `tracks` regroups their results by
//! case, and `findings` judges those, with `spikes` for the newest commit. `accept` reads the user's table, whose
//! renames `renames` follows. `causes` finds the changes that the table or a change of `machines` explains.
//! `report` and `plot` show the `model` that results.

mod accept;
mod causes;
mod commits;
mod findings;
mod machines;
mod model;
mod options;
mod order;
mod plot;
mod renames;
mod report;
mod spikes;
mod traced;
mod tracks;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use cli::{Exit, Output};
use compare::policy::Policy;
use compare::{Format, Judge, Style};

pub use options::{HELP_HEADING, Options};

/// Judges the commits whose results are in `inputs`, and ends as [`compare::conclude`] does.
pub fn run(
    inputs: &[PathBuf],
    options: &Options,
    judging: &compare::Options,
    format: Format,
    style: Style,
    out: Output,
) -> Result<Exit> {
    let mut loader = Judge::new(judging)?.loader();
    ensure!(loader.metrics().len() == 1, "--history takes one --metric");
    let write = report::writer(format).context("--history reports as table, jsonl, markdown or html")?;
    let mut commits = commits::read_commits(inputs, options, &mut loader)?;
    loader.check_directions()?;
    let mut table = accept::Table::default();
    if let Some(path) = &options.accept {
        table = accept::Table::read(path, &commits, options.repo.as_deref())?;
        renames::join(&mut commits.results, &table);
    }
    let mut policy = Policy::new(judging);
    policy.tolerance = loader.metric().tolerance.unwrap_or(policy.tolerance);
    let history = findings::analyse(commits, &loader, &policy, &table)?;
    compare::report::conclude_with(history.answer(), &history.warnings, out, |out| {
        write(&history, style, out)
    })
}
