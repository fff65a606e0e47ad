//! `kernel-run`: compiles, launches, checks and times kernels.
//!
//! A kernel can take its process down, so each of the `requests` is run by a `worker` process, which
//! `supervise` turns into a record whatever becomes of it. In the worker, a `description` gives a
//! `plan::Plan` of buffers and expected results; `staged` puts it on a device, and `trial` checks and times.

mod args;
mod artifact;
mod description;
mod fault;
mod guarded;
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
    if args.worker { worker::serve(&args, description::run) } else { supervise::run(&args) }
}
