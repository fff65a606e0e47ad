//! Which processes of a job have given work to an AMD GPU.
//!
//! rocprofv3 writes a process's tables only as it exits normally. A forked or killed worker leaves none, and only
//! the driver's list of queues shows that it was there.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// The variable that holds the trace's folder in all processes of the job.
pub const VARIABLE: &str = "KERNEL_TRACE_FOLDER";
/// A process keeps its queues until it ends, and setting them up takes longer than this.
const PERIOD: Duration = Duration::from_millis(20);

/// Watches the driver's list until it is finished or dropped.
pub struct Census {
    running: Sender<()>,
    thread: JoinHandle<BTreeSet<u32>>,
}

impl Census {
    /// Starts to look for the job whose trace is in `folder`. `root` is `/` outside tests.
    pub fn start(root: PathBuf, folder: &Path) -> Self {
        let setting = [VARIABLE.as_bytes(), b"=", folder.as_os_str().as_encoded_bytes()].concat();
        let (running, stopped) = mpsc::channel();
        let thread = thread::spawn(move || {
            let mut found = BTreeSet::new();
            loop {
                look(&root, &setting, &mut found);
                if stopped.recv_timeout(PERIOD) != Err(RecvTimeoutError::Timeout) {
                    return found;
                }
            }
        });
        Self { running, thread }
    }

    /// The ids of the job's processes that have had a queue.
    pub fn finish(self) -> BTreeSet<u32> {
        drop(self.running);
        self.thread.join().unwrap_or_default()
    }
}

fn look(root: &Path, setting: &[u8], found: &mut BTreeSet<u32>) {
    for client in fs::read_dir(root.join("sys/class/kfd/kfd/proc")).into_iter().flatten().flatten() {
        let Ok(pid) = client.file_name().to_string_lossy().parse() else { continue };
        let has_queue =
            || fs::read_dir(client.path().join("queues")).is_ok_and(|mut all| all.next().is_some());
        if !found.contains(&pid) && has_queue() {
            let environment = fs::read(root.join(format!("proc/{pid}/environ"))).unwrap_or_default();
            if environment.split(|&byte| byte == 0).any(|own| own == setting) {
                found.insert(pid);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_jobs_own_processes_with_queues_are_found() {
        let root = tempfile::tempdir().unwrap();
        for (pid, queues, folder) in
            [(7, "queues/0", "/ours"), (8, "queues", "/ours"), (9, "queues/0", "/ours2")]
        {
            fs::create_dir_all(root.path().join(format!("sys/class/kfd/kfd/proc/{pid}/{queues}"))).unwrap();
            let process = root.path().join(format!("proc/{pid}"));
            fs::create_dir_all(&process).unwrap();
            fs::write(process.join("environ"), format!("A=1\0{VARIABLE}={folder}\0")).unwrap();
        }
        assert_eq!(Census::start(root.path().into(), Path::new("/ours")).finish(), [7].into());
    }
}
