//! The signals that ask a filter to stop.

use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::io::Errno;
use rustix::process::{self, Signal};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

/// The signals after which children must be cleaned up. HUP is left out under `nohup`.
pub fn stopping() -> Vec<i32> {
    let mut signals = vec![SIGINT, SIGTERM, SIGQUIT];
    if !is_ignored(SIGHUP) {
        signals.push(SIGHUP);
    }
    signals
}

/// A name such as `SIGTERM`.
pub fn name(signal: i32) -> String {
    signal_hook::low_level::signal_name(signal).map_or_else(|| format!("signal {signal}"), str::to_owned)
}

/// Makes the kernel kill `command`, though not its descendants, when the thread that starts it is gone.
pub fn kill_when_orphaned(command: &mut Command) {
    send_when_orphaned(command, Signal::KILL);
}

pub(crate) fn send_when_orphaned(command: &mut Command, signal: Signal) {
    let parent = process::getpid();
    let arrange = move || {
        process::set_parent_process_death_signal(Some(signal))?;
        // The parent may have died before the call above.
        if process::getppid() == Some(parent) { Ok(()) } else { Err(Errno::SRCH.into()) }
    };
    #[allow(unsafe_code)]
    // SAFETY: the closure makes two system calls, and neither allocates nor locks.
    unsafe {
        command.pre_exec(arrange);
    }
}

fn is_ignored(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask =
        status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

/// A scheduler signals the processes of a cancelled job one by one. This is time for it to reach them all.
pub const SPREAD: std::time::Duration = std::time::Duration::from_millis(500);
