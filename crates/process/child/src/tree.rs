//! This process's descendants, from `/proc`.

use std::collections::HashMap;
use std::fs;

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, getpid, kill_process, waitid};

/// The descendants that we have before starting any: usually none, which the kernel can say at once.
pub fn existing_descendants() -> Vec<Pid> {
    let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    if waitid(WaitId::All, peek).is_ok() { descendants(&[]) } else { Vec::new() }
}

/// Our descendants, parents first, apart from the subtrees of `except`.
pub fn descendants(except: &[Pid]) -> Vec<Pid> {
    let mut children: HashMap<Pid, Vec<Pid>> = HashMap::new();
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        let pid = entry.file_name().to_str().and_then(parse_pid);
        if let Some((pid, parent)) = pid.and_then(|pid| Some((pid, parent_of(pid)?))) {
            children.entry(parent).or_default().push(pid);
        }
    }
    let mut found = vec![getpid()];
    let mut next = 0;
    while let Some(parent) = found.get(next) {
        found.extend(children.remove(parent).into_iter().flatten().filter(|pid| !except.contains(pid)));
        next += 1;
    }
    found.split_off(1)
}

/// Sends `signal` to those of `processes` that still exist.
pub fn signal_all(processes: &[Pid], signal: Signal) {
    for &pid in processes {
        let _ = kill_process(pid, signal);
    }
}

fn parent_of(pid: Pid) -> Option<Pid> {
    let stat = fs::read(format!("/proc/{}/stat", pid.as_raw_nonzero())).ok()?;
    // `pid (name) state parent ...`, where the name can hold anything.
    let after_name = stat.rsplit(|&byte| byte == b')').next()?;
    parse_pid(str::from_utf8(after_name).ok()?.split_whitespace().nth(1)?)
}

fn parse_pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse::<i32>().ok().filter(|&pid| pid > 0)?)
}
