//! `--lease`: one command under one lease.

use std::sync::{Arc, mpsc};

use anyhow::{Result, bail};
use child::keeper::{Request, inheritable};
use child::{End, Supervisor, Wiring};
use cli::Exit;

use crate::Args;
use crate::lock::Lease;
use crate::pool::WAIT_NOTICE;
use crate::target::{self, Target};

/// As `timeout` has it.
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
    Ok(match Supervisor::new()?.run(request.command(), Wiring::Inherit, limits, None, |_| Ok(()))? {
        End::Exited(status) => Exit::Status(status as u8),
        End::Signaled(signal) => Exit::Status(128 + signal as u8),
        End::Interrupted(signal) => Exit::Signal(signal),
        end @ End::TimedOut(_) => {
            cli::note!("{end}");
            Exit::Status(TIMED_OUT)
        }
        end @ (End::Cancelled | End::Error(_)) => bail!("{end}"),
    })
}

fn first_free(targets: &[Target]) -> Result<(usize, Lease)> {
    if let Some(free) =
        targets.iter().enumerate().find_map(|(index, target)| Some((index, target.lock.try_acquire()?)))
    {
        return Ok(free);
    }
    // Queue at every device. Once the receiver is gone, a later lease is dropped as soon as it is had.
    let (sender, receiver) = mpsc::sync_channel(0);
    for (index, target) in targets.iter().enumerate() {
        let (lock, sender) = (Arc::clone(&target.lock), sender.clone());
        std::thread::Builder::new()
            .spawn(move || drop(sender.send(lock.acquire().map(|lease| (index, lease)))))?;
    }
    receiver.recv_timeout(WAIT_NOTICE).or_else(|_| {
        target::note_waiting(targets.iter());
        receiver.recv()
    })?
}
