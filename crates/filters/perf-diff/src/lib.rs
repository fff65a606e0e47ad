//! `perf-diff`: the gate. One verdict per case and part.
//!
//! `load` reads each side into a series per case, `pairing` matches the sides, `judge` applies the
//! `policy` and the statistics to make a `row::Row` of each, and `report` prints them. `history` does the
//! same for a run of commits.

mod args;
#[path = "judge/exact.rs"]
mod exact;
#[path = "load/files.rs"]
mod files;
mod history;
#[path = "judge/suite.rs"]
mod judge;
#[path = "load/loader.rs"]
mod load;
mod metric;
#[path = "load/pairing.rs"]
mod pairing;
mod policy;
mod report;
#[path = "model/comparison.rs"]
mod row;

use anyhow::{Result, bail, ensure};
use cli::{Exit, Output, ignore_closed_pipe};

pub use args::Args;
use load::Loader;
use metric::Metric;
use policy::Policy;
use report::Report;

/// Runs the filter.
pub fn run(args: Args) -> Result<Exit> {
    if args.check_options {
        return Ok(Exit::Good);
    }
    let metric = Metric::new(&args.metric, args.better);
    let policy = Policy::new(&args);
    ensure!(args.inputs.iter().filter(|path| path.as_os_str() == "-").count() < 2, "only one input can be -");
    let mut out = Output::create(args.output.as_deref())?;
    if args.history {
        return history::run(&args, &metric, &policy, out);
    }
    let [old, new] = args.inputs.as_slice() else {
        bail!(
            "expected OLD and NEW, but got {} paths; give two folders, or use --history",
            args.inputs.len()
        );
    };
    let mut loader = Loader::new(&metric);
    let (mut old, new) = (loader.side(old)?, loader.side(new)?);
    let metric = metric.directed(loader.declared);
    ensure!(!old.series.is_empty(), "{}: there is no record, so nothing to compare with", old.name);
    let names = [old.name.clone(), new.name.clone()];
    pairing::follow_renames(&mut old, &new);
    let void_baseline = (!old.has_sample() && !old.is_repaired_by(&new)).then(|| {
        let example = old.first_failure().map(|failure| format!("; {failure}")).unwrap_or_default();
        format!("{}: there is no ok {}, so nothing to compare with{example}", old.name, metric.name)
    });
    let mut warnings = std::mem::take(&mut loader.warnings);
    let cases = pairing::pair(old, new, &loader.cases, &mut warnings);
    let rows = judge::judge(cases, &loader.places, &metric, &policy, &mut warnings);
    ensure!(!rows.is_empty(), "{} and {} have no {} to compare", names[0], names[1], metric.name);

    let report =
        Report { names, metric: &metric, policy: &policy, rows, warnings: warnings.into_iter().collect() };
    if let Some(cause) = void_baseline
        && !report.fails()
    {
        bail!(cause);
    }
    let written =
        if args.undecided { report.write_undecided(&mut out) } else { report.write(&args, &mut out) };
    ignore_closed_pipe(written.and_then(|()| out.finish()))?;
    let exit = Exit::bad_if(!args.undecided && report.fails());
    // Freeing every case, only to exit, would add a tenth to the time.
    std::mem::forget((report, loader));
    Ok(exit)
}
