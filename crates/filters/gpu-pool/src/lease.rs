//! `--lease`: one command under one lease.

use std::sync::{Arc, mpsc};

use anyhow::{Result, bail};
use child::keeper::{Request, inheritable};
use child::{End, EndKind, Supervisor, Wiring};
use cli::Exit;

use crate::args::Args;
use crate::lock::Lease;
use crate::shared::start_thread;
use crate::target::{self, Target, WAIT_NOTICE};

/// The exit status after a timeout is the one that `timeout` uses.
const TIMED_OUT: u8 = 124;

pub fn run(args: &Args, targets: Vec<Target>) -> Result<Exit> {
    let (index, lease) = first_free(&targets)?;
    let _held = inheritable(&*lease.file)?;
    let limits = args.limits();
    let request = Request {
        words: args.command.clone(),
        environment: targets[index].environment(0),
        input: Vec::new(),
        limits,
    };
    let end = Supervisor::new()?.run(request.command(), Wiring::Inherit, limits, None, |_| Ok(()))?;
    if let Some(code) = end.exit_code() {
        Ok(Exit::Status(code as u8))
    } else if let End::Interrupted(signal) = end {
        Ok(Exit::Signal(signal))
    } else if end.kind() == EndKind::TimedOut {
        cli::note!("{end}");
        Ok(Exit::Status(TIMED_OUT))
    } else {
        bail!("{end}")
    }
}

/// Leases whichever of `targets` is free first, and returns its index with the lease.
fn first_free(targets: &[Target]) -> Result<(usize, Lease)> {
    for (index, target) in targets.iter().enumerate() {
        if let Some(lease) = target.lock.try_acquire() {
            return Ok((index, lease));
        }
    }
    // A thread waits for each device. Once the receiver is gone, a later lease is dropped as soon as it is granted.
    let (sender, receiver) = mpsc::sync_channel(0);
    for (index, target) in targets.iter().enumerate() {
        let (lock, sender) = (Arc::clone(&target.lock), sender.clone());
        start_thread(move || {
            let _ = sender.send(lock.acquire().map(|lease| (index, lease)));
        })?;
    }
    if let Ok(leased) = receiver.recv_timeout(WAIT_NOTICE) {
        return leased;
    }
    target::note_waiting(targets.iter());
    receiver.recv()?
}
