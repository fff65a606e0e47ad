//! `perf-diff`: the gate. One verdict per case and part.
//!
//! `load` reads result files into series of samples. `judge` compares two sides, and `history` a run of
//! commits, both under the user's `policy`. Their results are the plain data of `model`, which is all that
//! `report` sees.

mod args;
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
use metric::Metric;
use policy::Policy;

/// Runs the filter.
pub fn run(args: Args) -> Result<Exit> {
    if args.check_options {
        return Ok(Exit::Good);
    }
    let metric = Metric::new(&args.metric, args.better);
    let policy = Policy::new(&args);
    ensure!(args.inputs.iter().filter(|path| path.as_os_str() == "-").count() < 2, "only one input can be -");
    let out = Output::create(args.output.as_deref())?;
    if args.history {
        run_history(&args, &metric, &policy, out)
    } else {
        run_comparison(&args, &metric, &policy, out)
    }
}

fn run_comparison(args: &Args, metric: &Metric, policy: &Policy, mut out: Output) -> Result<Exit> {
    let [old, new] = args.inputs.as_slice() else {
        bail!(
            "expected OLD and NEW, but got {} paths; give two folders, or use --history",
            args.inputs.len()
        );
    };
    let mut loader = Loader::new(metric);
    let (old, new) = (loader.side(old)?, loader.side(new)?);
    let comparison = judge::compare(old, new, &loader, policy)?;

    if !args.undecided {
        print_warnings(&comparison.warnings);
    }
    let written = report::choose(args).write_comparison(&comparison, &mut out);
    finish(written, out)?;
    let exit = Exit::bad_if(!args.undecided && comparison.fails());
    // Freeing every case, only to exit, would add a tenth to the time.
    std::mem::forget((comparison, loader));
    Ok(exit)
}

fn run_history(args: &Args, metric: &Metric, policy: &Policy, mut out: Output) -> Result<Exit> {
    let report = report::choose(args);
    ensure!(report.supports_history(), report::HISTORY_UNSUPPORTED);
    let mut loader = Loader::new(metric);
    let commits = history::read_commits(&args.inputs, args.commit_column.as_deref(), &mut loader)?;
    let history = history::analyse(commits, &loader, policy)?;

    print_warnings(&history.warnings);
    let written = report.write_history(&history, &mut out);
    finish(written, out)?;
    Ok(Exit::bad_if(history.fails()))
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
