//! Which process started which, from `/proc`.

use std::collections::HashMap;
use std::fs;

/// The parent of `pid`, then that one's parent, and so on. There is none if the process does not exist.
pub fn ancestors(pid: u32) -> impl Iterator<Item = u32> {
    std::iter::successors(parent_of(pid), |&pid| parent_of(pid))
}

/// The descendants of `root`, parents first.
pub fn descendants_of(root: u32) -> Vec<u32> {
    descendants_except(root, &[])
}

/// The descendants of `root`, parents first, apart from the subtrees of `except`.
pub(crate) fn descendants_except(root: u32, except: &[u32]) -> Vec<u32> {
    let mut children: HashMap<u32, Vec<u32>> = HashMap::new();
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        let pid = entry.file_name().to_str().and_then(parse_pid);
        if let Some((pid, parent)) = pid.and_then(|pid| Some((pid, parent_of(pid)?))) {
            children.entry(parent).or_default().push(pid);
        }
    }
    let mut found = vec![root];
    let mut next = 0;
    while let Some(parent) = found.get(next) {
        found.extend(children.remove(parent).into_iter().flatten().filter(|pid| !except.contains(pid)));
        next += 1;
    }
    found.split_off(1)
}

fn parent_of(pid: u32) -> Option<u32> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    // `pid (name) state parent ...`, where the name can hold anything.
    let after_name = stat.rsplit(|&byte| byte == b')').next()?;
    parse_pid(str::from_utf8(after_name).ok()?.split_whitespace().nth(1)?)
}

fn parse_pid(text: &str) -> Option<u32> {
    text.parse().ok().filter(|&pid| pid > 0)
}
