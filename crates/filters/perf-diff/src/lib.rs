//! `perf-diff`: the gate. One verdict per case and part.
//!
//! `load` reads result files into series of samples. `judge` compares two sides, and `history` a run of
//! commits, both under the user's `policy`. Their results are the plain data of `model`, which is all that
//! `report` sees. `culprits` is the part of perf-bisect that decides.

mod args;
mod culprits;
mod direction;
mod history;
mod judge;
mod load;
mod metric;
mod model;
mod policy;
mod report;

use anyhow::{Result, bail, ensure};
use cli::{Exit, Output, ignore_closed_pipe, note};

pub use args::Args;
use load::Loader;
use model::Comparison;
use policy::Policy;

/// Runs the filter.
pub fn run(args: Args) -> Result<Exit> {
    let metrics = metric::chosen(&args)?;
    ensure!(!args.history || metrics.len() == 1, "--history takes one --metric");
    if args.check_options {
        return Ok(Exit::Good);
    }
    let loader = Loader::new(metrics);
    let policy = Policy::new(&args);
    ensure!(args.inputs.iter().filter(|path| path.as_os_str() == "-").count() < 2, "only one input can be -");
    let out = Output::create(args.output.as_deref())?;
    if let Some(folder) = &args.search.bisect {
        culprits::run(&args, folder, loader, &policy, out)
    } else if args.history {
        run_history(&args, loader, policy, out)
    } else {
        run_comparison(&args, loader, &policy, out)
    }
}

fn run_comparison(args: &Args, mut loader: Loader, policy: &Policy, mut out: Output) -> Result<Exit> {
    let [old, new] = args.inputs.as_slice() else {
        bail!(
            "expected OLD and NEW, but got {} paths; give two folders, or use --history",
            args.inputs.len()
        );
    };
    let (old, new) = (loader.results(old)?, loader.results(new)?);
    loader.warn_of_assumed_directions();
    let mut comparison = judge::compare(old, new, &loader, policy)?;
    for (side, label) in &args.label {
        comparison.sides[*side].label.clone_from(label);
    }

    let gives_verdict = !args.undecided && !args.undecided_parts;
    if gives_verdict {
        print_warnings(&comparison.warnings);
    } else if args.undecided_parts {
        note_progress(&comparison);
    }
    let written = report::choose(args).write_comparison(&comparison, &mut out);
    finish(written, out)?;
    if gives_verdict && comparison.cannot_tell() {
        bail!(why_it_cannot_tell(&comparison));
    }
    let exit = Exit::bad_if(gives_verdict && comparison.fails());
    // Freeing every case, only to exit, would add a tenth to the time.
    std::mem::forget((comparison, loader));
    Ok(exit)
}

fn run_history(args: &Args, mut loader: Loader, mut policy: Policy, mut out: Output) -> Result<Exit> {
    let report = report::choose(args);
    ensure!(report.supports_history(), report::HISTORY_UNSUPPORTED);
    let commits = history::read_commits(args, &mut loader)?;
    loader.warn_of_assumed_directions();
    policy.tolerance = loader.metric().tolerance.unwrap_or(policy.tolerance);
    let history = history::analyse(commits, &loader, &policy)?;

    print_warnings(&history.warnings);
    let written = report.write_history(&history, &mut out);
    finish(written, out)?;
    ensure!(!history.cannot_tell(), "cannot tell: the newest commit has a case with only disturbed samples");
    Ok(Exit::bad_if(history.fails()))
}

fn why_it_cannot_tell(comparison: &Comparison) -> String {
    let rows: Vec<_> = comparison.rows.iter().filter(|row| row.cannot_tell && !row.is_waived).collect();
    let others = if rows.len() > 1 { format!(" and {} more", rows.len() - 1) } else { String::new() };
    let reason = rows[0].reason.as_deref().unwrap_or_default();
    format!("{}{others}: {reason}", cli::excerpt(&rows[0].title(), 200))
}

fn note_progress(comparison: &Comparison) {
    let open = comparison.rows.iter().filter(|row| row.needs_samples).count();
    let all = comparison.rows.iter().filter(|row| row.is_counted() || row.needs_samples).count();
    note!("{} of {all} cases are done, and {open} need more samples", all - open);
}

fn print_warnings(warnings: &[String]) {
    for warning in warnings {
        note!("warning: {}", cli::printable(warning));
    }
}

/// Puts the report in its place, but only if it was `written` whole. The verdict is known before the report
/// is written, so it stands when the reader of a pipe leaves. Any other trouble is an error.
fn finish(written: std::io::Result<()>, out: Output) -> Result<()> {
    match written {
        Ok(()) => ignore_closed_pipe(out.finish()),
        Err(error) => ignore_closed_pipe(Err(error)),
    }
}
