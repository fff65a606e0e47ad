//! What `/proc` tells about the processes on a device.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use child::family::{ancestors, descendants_of};

/// These programs keep several workers, which take turns on a device.
const SCHEDULERS: [&str; 2] = ["gpu-pool", "tune-search"];
/// These programs have a daemon start the real process, which is then no descendant of ours.
const CONTAINER_CLIENTS: [&str; 4] = ["docker", "podman", "nerdctl", "ctr"];
/// The server of NVIDIA's Multi-Process Service does its clients' work. The kernel cuts its name short.
const SHARED_SERVER: &str = "nvidia-cuda-mps";
/// The inode of the machine's own namespace of process ids, which is a constant of the kernel.
const HOST_NAMESPACE: u64 = 0xefff_fffc;

/// The processes whose work is being measured.
#[derive(Clone, Copy, Debug)]
pub enum Own {
    /// This process, which has a context on the device. Other workers of the same program under the same pool or
    /// tuner are no disturbance either.
    ThisProcess,
    /// The descendants of the process with this id.
    Below(u32),
    /// No process, so every one on the device is another's.
    Nobody,
}

/// Whose a listed process is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    We,
    Other,
    /// Its id means nothing here, as when a container is shown the host's ids.
    Unknown,
}

/// The questions that `owners` asks, as a trait so that tests can stand in for the machine.
pub trait ProcessTable {
    fn owner_of(&self, pid: u32) -> Owner;
    /// How many of our processes may have a context without being `listed` by their own ids.
    fn unlisted(&self, listed: &[u32]) -> Unlisted;
}

/// A count of our processes that may hide behind unknown ids.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unlisted {
    pub all: usize,
    /// How many of those processes are being measured. The others wait for their turn.
    pub measured: usize,
}

/// The processes of this machine.
pub struct Proc {
    pub own: Own,
    pub device_file: &'static str,
}

impl Proc {
    /// The process below which all of ours are.
    fn root(&self) -> u32 {
        let this = std::process::id();
        match self.own {
            Own::Below(root) => root,
            Own::Nobody => this,
            Own::ThisProcess => {
                ancestors(this).filter(|&pid| is_named(pid, &SCHEDULERS)).last().unwrap_or(this)
            }
        }
    }

    /// Whether a descendant of the root is ours.
    fn is_own_descendant(&self, pid: u32) -> bool {
        let program = |pid: u32| fs::read_link(format!("/proc/{pid}/exe")).ok();
        matches!(self.own, Own::Below(_)) || program(pid) == program(std::process::id())
    }

    /// A process that is leaving has closed its files and still has its context, so an empty list counts too.
    fn may_have_context(&self, pid: u32) -> bool {
        let files = open_files(pid);
        files.is_empty() || files.iter().any(|file| file == Path::new(self.device_file))
    }
}

impl ProcessTable for Proc {
    fn owner_of(&self, pid: u32) -> Owner {
        if matches!(self.own, Own::Nobody) && !is_named(pid, &[SHARED_SERVER]) {
            return Owner::Other;
        }
        let root = self.root();
        let is_ours = ancestors(pid).any(|ancestor| ancestor == root) && self.is_own_descendant(pid);
        if pid == std::process::id() || is_ours || is_named(pid, &[SHARED_SERVER]) {
            return Owner::We;
        }
        let has_host_ids = fs::metadata("/proc/self/ns/pid").is_ok_and(|space| space.ino() == HOST_NAMESPACE);
        let is_the_listed = ancestors(pid).next().is_some()
            && (has_host_ids || open_files(pid).iter().any(|file| file == Path::new(self.device_file)));
        if is_the_listed && !descendants_of(root).into_iter().any(|own| is_named(own, &CONTAINER_CLIENTS)) {
            Owner::Other
        } else {
            Owner::Unknown
        }
    }

    fn unlisted(&self, listed: &[u32]) -> Unlisted {
        let this = std::process::id();
        let mut hidden = descendants_of(self.root());
        hidden.retain(|&pid| pid != this && !listed.contains(&pid) && self.is_own_descendant(pid));
        hidden.retain(|&pid| self.may_have_context(pid) || is_named(pid, &CONTAINER_CLIENTS));
        match self.own {
            Own::Below(_) => Unlisted { all: hidden.len(), measured: hidden.len() },
            Own::Nobody => Unlisted::default(),
            // This process is listed by its own id, so its siblings are too.
            Own::ThisProcess if listed.contains(&this) => Unlisted::default(),
            Own::ThisProcess => Unlisted { all: hidden.len() + 1, measured: 1 },
        }
    }
}

fn is_named(pid: u32, names: &[&str]) -> bool {
    fs::read_to_string(format!("/proc/{pid}/comm")).is_ok_and(|name| names.contains(&name.trim_end()))
}

fn open_files(pid: u32) -> Vec<std::path::PathBuf> {
    let entries = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    entries.filter_map(|entry| fs::read_link(entry.path()).ok()).collect()
}
