//! What stops a pool from outside: a signal, or the end of its `--owner`.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{Pid, PidfdFlags, Signal, pidfd_open};
use signal_hook::iterator::Signals;
use signal_hook::low_level::{emulate_default_handler, raise};

use crate::shared::Shared;
use crate::threads::start_thread;

/// Stops the pool at the first signal, and stores that signal in the cell that it returns.
///
/// A further signal after the jobs' grace period ends the pool at once, even if its reader has stalled.
pub fn watch(shared: Arc<Shared>) -> Result<Arc<OnceLock<i32>>> {
    let mut signals = Signals::new(child::signals::stopping()).context("cannot watch for signals")?;
    if let Some(owner) = shared.args.owner.and_then(Pid::from_raw) {
        start_thread(move || terminate_after(owner))?;
    }
    let first_signal = Arc::new(OnceLock::new());
    let stored = Arc::clone(&first_signal);
    start_thread(move || {
        let mut signals = signals.forever();
        let Some(first) = signals.next() else { return };
        let stopped_at = Instant::now();
        stored.get_or_init(|| first);
        shared.stop();
        for signal in signals {
            if stopped_at.elapsed() > shared.args.limits().grace {
                let _ = emulate_default_handler(signal);
            }
        }
    })?;
    Ok(first_signal)
}

/// Waits for the end of `owner`, and then sends TERM to this process.
fn terminate_after(owner: Pid) {
    let ended = pidfd_open(owner, PidfdFlags::empty())
        .and_then(|process| retry_on_intr(|| poll(&mut [PollFd::new(&process, PollFlags::IN)], None)));
    // Any other error is from a kernel before 5.3, where the pool runs on.
    if matches!(ended, Ok(_) | Err(Errno::SRCH)) {
        let _ = raise(Signal::TERM.as_raw());
    }
}
