//! `perf-diff`: one verdict per case and part. The `compare` crate judges two sides, and `history` a run of commits.

mod args;

use std::io::Write;

use anyhow::{Result, bail, ensure};
use cli::{Exit, Output};
use compare::{Judge, Sides, Style};

pub use args::Args;

/// Runs the filter.
pub fn run(args: Args) -> Result<Exit> {
    let judge = Judge::new(&args.options)?;
    let accept = &args.commits.accept;
    ensure!(
        args.inputs.iter().chain(accept).filter(|path| path.as_os_str() == "-").count() < 2,
        "only one input can be -"
    );
    if let Some(output) = &args.output {
        // A folder that cannot be listed is reported when it is read.
        let files =
            args.inputs.iter().flat_map(|path| compare::load::files::guarded_at(path).unwrap_or_default());
        cli::refuse_to_overwrite(Some(output), files.chain(accept.clone()))?;
    }
    let mut out = Output::create(args.output.as_deref())?;
    let style = Style { lists_all: args.all, is_for_terminal: args.output.is_none() };
    if args.history {
        return history::run(&args.inputs, &args.commits, &args.options, args.format, style, out);
    }

    let [old, new] = args.inputs.as_slice() else {
        bail!(
            "expected OLD and NEW, but got {} paths; give two folders, or use --history",
            args.inputs.len()
        );
    };
    // Freeing every case, only to exit, would add a tenth to the time.
    let mut comparison = std::mem::ManuallyDrop::new(judge.compare(Sides { old, new })?);
    if args.undecided {
        for case in comparison.whole_cases_to_repeat() {
            writeln!(out, "{case}")?;
        }
        out.finish()?;
        return Ok(Exit::Good);
    }
    for (side, label) in args.label {
        comparison.set_label(side, label);
    }
    compare::conclude(&comparison, args.format, style, out)
}
