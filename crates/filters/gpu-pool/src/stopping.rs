//! What stops a pool from outside: a signal, or the end of its `--owner`.

use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Instant;

use anyhow::Result;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{Pid, PidfdFlags, Signal, pidfd_open};
use signal_hook::iterator::Signals;
use signal_hook::low_level::{emulate_default_handler, raise};

use crate::pool::Shared;

/// Stops the queue at the first signal, which it gives. A later one ends the pool even if its reader has stalled.
pub fn watch(shared: Arc<Shared>) -> Result<Arc<OnceLock<i32>>> {
    let mut signals = Signals::new(child::signals::stopping())?;
    if let Some(owner) = shared.args.owner.and_then(Pid::from_raw) {
        thread::Builder::new().spawn(move || follow(owner))?;
    }
    let first = Arc::new(OnceLock::new());
    let (grace, seen) = (shared.args.limits().grace, Arc::clone(&first));
    thread::Builder::new().spawn(move || {
        let mut since = None;
        for signal in signals.forever() {
            seen.get_or_init(|| signal);
            shared.interrupt();
            if since.get_or_insert_with(Instant::now).elapsed() > grace {
                let _ = emulate_default_handler(signal);
            }
        }
    })?;
    Ok(first)
}

fn follow(owner: Pid) {
    let ended = pidfd_open(owner, PidfdFlags::empty())
        .and_then(|process| retry_on_intr(|| poll(&mut [PollFd::new(&process, PollFlags::IN)], None)));
    // Any other error is from a kernel before 5.3, where the pool runs on.
    if matches!(ended, Ok(_) | Err(Errno::SRCH)) {
        let _ = raise(Signal::TERM.as_raw());
    }
}
