//! `gpu-pool`: runs jobs, each under an exclusive lease on a device.
//!
//! `leasing` decides what can be leased, and leases it. `pool` starts the threads, which meet in `shared`:
//!
//! - `feed` reads the input into the `queue`. Behind the queue's lock, `scheduler` chooses jobs from the
//!   `backlog` and asks `health` which devices are fit for them.
//! - A `lane` for each slot runs jobs on this machine (`local`) or through `slurm` in a `worker`, and adds each
//!   `outcome` to the journal (`history`).
//!   `readings` adds what was seen of the device to the job's records.
//! - `collect` counts the finished jobs in a `tally`, and has `emit` print the output from their `spool`s.

mod args;
mod backlog;
mod collect;
mod emit;
mod feed;
mod health;
mod history;
mod job;
mod lane;
mod lease;
mod leasing;
mod list;
mod local;
mod outcome;
mod pool;
mod queue;
mod readings;
mod scheduler;
mod shared;
mod slurm;
mod spool;
mod stopping;
mod tally;
mod threads;
mod waiting;
mod worker;

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use cli::Exit;
use devices::Selection;

use args::Args;

/// Runs the filter, or one of its supervising processes.
pub fn main() -> ExitCode {
    child::keeper::serve_if_asked().unwrap_or_else(|| cli::main(run))
}

fn run(mut args: Args) -> Result<Exit> {
    if args.worker {
        worker::run(args.gpus.into())?;
        return Ok(Exit::Good);
    }
    if let Some(program) = args.command.first() {
        ensure!(child::is_runnable(Path::new(program)), "cannot run {}: no such program", program.display());
    }
    ensure!(args.gpus == 1 || args.slots == 1, "--slots cannot be combined with --gpus");
    if args.slurm.is_some() {
        ensure!(child::is_runnable(Path::new("srun")), "--slurm needs srun, which is not on the PATH");
        if matches!(args.devices, Selection::Named(_)) {
            cli::note!("the device list is ignored: with --slurm, Slurm chooses the GPUs");
        }
        pool::allow_open_files(0, args.workers())?;
        return pool::run(args, &[]);
    }
    if let Selection::Timing { per_job } = &mut args.devices {
        *per_job = args.gpus.into();
    }
    if args.list {
        return list::run(&args.devices);
    }
    if args.status {
        return list::status(&args.devices);
    }
    let prepare = |count| pool::allow_open_files(count, count * usize::from(args.slots));
    let targets = leasing::target::resolve(&args.devices, args.idle, prepare)?;
    if args.lease { lease::run(&args, &targets) } else { pool::run(args, &targets) }
}
