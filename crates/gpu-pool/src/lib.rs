//! `gpu-pool`: runs jobs, each under an exclusive lease on a device.
//!
//! `target` decides what can be leased and `lock` leases it. `pool` runs a `lane` per slot, which takes
//! jobs from the `queue` and runs them in a keeper process; `emit` passes their spooled output on.

mod args;
mod emit;
mod lane;
mod lease;
mod list;
mod lock;
mod pool;
mod queue;
mod spool;
mod target;

use std::path::Path;

use anyhow::{Result, ensure};
use cli::Exit;

pub use args::Args;

/// Runs the filter.
pub fn run(args: Args) -> Result<Exit> {
    if args.keeper {
        child::keeper::serve()?;
        return Ok(Exit::Good);
    }
    if args.list {
        return list::run(&args.devices);
    }
    if let Some(program) = args.command.first() {
        ensure!(child::is_runnable(Path::new(program)), "cannot run {}: no such program", program.display());
    }
    let targets = target::resolve(&args.devices)?;
    if args.lease { lease::run(&args, targets) } else { pool::run(args, targets) }
}
