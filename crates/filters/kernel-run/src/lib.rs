//! `kernel-run`: compiles, launches, checks and times kernels.
//!
//! A kernel can take its process down, so each of the `requests` is run by a `worker` process, which
//! `supervise` turns into a record whatever becomes of it. In the worker, a `description` or an `info` gives a
//! `plan::Plan` of buffers and expected results; `staged` puts it on a device, and `trial` checks and times.
//! In a `batch` each request has its own worker. Under `serve` one worker takes request after request, and `turn`
//! shares the device with a search's other workers.

mod args;
mod artifact;
mod batch;
mod description;
mod fault;
mod fresh;
mod guarded;
mod info;
mod plan;
mod requests;
mod samples;
mod search;
mod serve;
mod staged;
mod supervise;
mod target;
mod timing;
mod trial;
mod turn;
mod worker;

use std::process::ExitCode;

use anyhow::Result;
use cli::Exit;

use args::Args;

/// Runs the filter.
pub fn main() -> ExitCode {
    compile::serve_if_asked().unwrap_or_else(|| cli::main(run))
}

fn run(args: Args) -> Result<Exit> {
    if !args.worker {
        return if args.serve { serve::run(&args) } else { batch::run(&args) };
    }
    let mut kept = description::Kept::default();
    worker::run(&args, |job| {
        if info::is_case(&job.case()) {
            info::run(job)
        } else if args.prepare.is_some() {
            // A description has nothing that can be done ahead.
            Ok(())
        } else {
            description::run(job, &mut kept)
        }
    })
}
