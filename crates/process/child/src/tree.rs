//! This process's descendants.

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};

use crate::family;

/// The descendants that we have before starting any: usually none, which the kernel can say at once.
pub fn existing_descendants() -> Vec<Pid> {
    let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    if waitid(WaitId::All, peek).is_ok() { descendants(&[]) } else { Vec::new() }
}

/// Our descendants, parents first, apart from the subtrees of `except`.
pub fn descendants(except: &[Pid]) -> Vec<Pid> {
    let except: Vec<u32> = except.iter().map(|pid| pid.as_raw_pid().unsigned_abs()).collect();
    let found = family::descendants_except(std::process::id(), &except);
    found.into_iter().filter_map(|pid| Pid::from_raw(pid.try_into().ok()?)).collect()
}

/// Sends `signal` to those of `processes` that still exist.
pub fn signal_all(processes: &[Pid], signal: Signal) {
    for &pid in processes {
        let _ = kill_process(pid, signal);
    }
}
