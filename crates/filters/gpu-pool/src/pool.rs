//! Starts the pool's threads, and turns what came of the run into an exit status.

use std::sync::Arc;

use anyhow::{Error, Result, ensure};
use cli::Exit;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::args::Args;
use crate::emit::Emitter;
use crate::leasing::target::Target;
use crate::shared::Shared;
use crate::tally::Tally;
use crate::{collect, feed, history, local, slurm, stopping};

/// The pool and each keeper may need this many open files. A keeper that cannot set itself up would look like one
/// that was killed.
const BASE_FILES: u64 = 64;

/// Runs the jobs on `targets`, or through Slurm.
pub fn run(args: Args, targets: &[Arc<Target>]) -> Result<Exit> {
    let sources = if args.slurm.is_some() { Vec::new() } else { local::sources(&args, targets)? };
    let devices = sources.len() + args.workers();
    let (history, past) = match &args.journal {
        Some(path) => Some(history::open(path, &args.command)?).unzip(),
        None => (None, None),
    };
    let emitter = Emitter::new(args.keep_order)?;
    let (shared, messages) = Shared::new(args, devices, history);
    let shared = Arc::new(shared);
    let signal = stopping::watch(Arc::clone(&shared))?;
    local::start_lanes(&shared, &sources)?;
    let slurm_lanes = slurm::start_lanes(&shared)?;
    // Jobs begin only here, so no error above leaves one running.
    feed::start(Arc::clone(&shared), past)?;

    let tally = collect::run(&shared, targets, messages, emitter);
    let troubles = shared.take_troubles();
    if !slurm_lanes.is_empty() {
        // The lanes give back their GPUs and their places in Slurm's queue before we leave.
        shared.queue.stop();
        for lane in slurm_lanes {
            let _ = lane.join();
        }
    }
    let total = shared.queue.counts().total;
    // A flow replays its own jobs whenever it adds a round, and resumes only when it is asked to.
    if tally.replayed > 0 && shared.args.owner.is_none() {
        cli::note!("{} of {total} jobs were replayed from the journal", tally.replayed);
    }
    conclude(tally, total, troubles, signal.get().copied())
}

/// Prints the summary and chooses the exit. Trouble comes first, then a signal, then the jobs' results.
fn conclude(mut tally: Tally, total: u64, troubles: Vec<Error>, signal: Option<i32>) -> Result<Exit> {
    let (mut closed_pipes, mut troubles): (Vec<_>, Vec<_>) =
        troubles.into_iter().partition(cli::is_closed_pipe);
    troubles.extend(tally.start_error());
    if closed_pipes.is_empty() || tally.has_failures() {
        tally.summarise(total);
    }
    if let Some(last) = troubles.pop() {
        for trouble in troubles {
            cli::note!("{trouble:#}");
        }
        return Err(last);
    }
    if let Some(signal) = signal {
        return Ok(Exit::Signal(signal));
    }
    match closed_pipes.pop() {
        Some(error) => cli::verdict_if_reader_left(Err(error), tally.has_failures()),
        None => Ok(Exit::bad_if(tally.has_failures())),
    }
}

/// Raises the limit on open files as far as the pool needs and the hard limit allows. It is usually 1,024.
pub fn allow_open_files(devices: usize, lanes: usize) -> Result<()> {
    const FILES_PER_DEVICE: u64 = 14;
    const FILES_PER_LANE: u64 = 10;
    let limit = getrlimit(Resource::Nofile);
    let allowed = limit.maximum.unwrap_or(u64::MAX);
    ensure!(
        allowed >= BASE_FILES,
        "the limit on open files (ulimit -n) is {allowed}; it must be at least {BASE_FILES}"
    );
    let wanted = allowed.min(BASE_FILES + FILES_PER_DEVICE * devices as u64 + FILES_PER_LANE * lanes as u64);
    if limit.current.is_some_and(|current| current < wanted) {
        // If this fails, the lane that runs out of files says so.
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit });
    }
    Ok(())
}
