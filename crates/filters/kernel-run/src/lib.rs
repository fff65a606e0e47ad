//! `kernel-run`: compiles, launches, checks and times kernels.
//!
//! A kernel can take its process down, so each of the `requests` is run by a `worker` process, which
//! `supervise` turns into a record whatever becomes of it. In the worker, a `description` or an `info` gives a
//! `plan::Plan` of buffers and expected results; `staged` puts it on a device, and `trial` checks and times.

mod args;
mod artifact;
mod description;
mod fault;
mod guarded;
mod info;
mod plan;
mod requests;
mod staged;
mod supervise;
mod target;
mod timing;
mod trial;
mod worker;

use anyhow::Result;
use cli::Exit;

pub use args::Args;

/// Runs the filter.
pub fn run(args: Args) -> Result<Exit> {
    if args.verdicts.are_wanted {
        return info::verdicts::print(&args.verdicts);
    }
    let run_case = |job: &mut worker::Job<'_>| {
        if info::is_case(&job.case()) { info::run(job) } else { description::run(job) }
    };
    if args.worker { worker::serve(&args, run_case) } else { supervise::run(&args) }
}
