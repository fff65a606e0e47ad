//! What the workers of one search have in common: a private folder, with the lock under which they measure.

use std::fs::{self, File};
use std::os::unix::fs::DirEntryExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use anyhow::{Context, Result};
use tempfile::TempDir;

pub struct Shared {
    folder: TempDir,
    /// How many workers have been asked and have not answered for the first time yet.
    pub starting: AtomicUsize,
    /// Whether a worker had a measurement left over, so that its earlier answers may have been out of step.
    pub is_in_doubt: AtomicBool,
}

impl Shared {
    pub fn new() -> Result<Arc<Self>> {
        let folder = tempfile::Builder::new().prefix("tune-search-").tempdir();
        let folder = folder.context("cannot make a temporary folder for the workers")?;
        let shared = Self { folder, starting: AtomicUsize::new(0), is_in_doubt: AtomicBool::new(false) };
        File::create(shared.lock_file()).context("cannot make the workers' lock")?;
        Ok(Arc::new(shared))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn lock_file(&self) -> PathBuf {
        self.path("lock")
    }

    /// Whether a process of this worker is blocked on the lock of a file in the folder.
    pub fn is_waiting_for_lock(&self, worker: usize) -> bool {
        let entries = fs::read_dir(self.folder.path()).into_iter().flatten().flatten();
        let endings: Vec<String> = entries.map(|entry| format!(":{}", entry.ino())).collect();
        let variable = format!("TUNE_WORKER={worker}");
        // A waiter's line reads `3: -> FLOCK ADVISORY WRITE PID MAJOR:MINOR:INODE 0 EOF`.
        for line in fs::read_to_string("/proc/locks").unwrap_or_default().lines() {
            if let [_, "->", _, _, _, pid, file, ..] = line.split_whitespace().collect::<Vec<_>>()[..]
                && endings.iter().any(|ending| file.ends_with(ending))
                && let Ok(environment) = fs::read(format!("/proc/{pid}/environ"))
                && environment.split(|&byte| byte == 0).any(|entry| entry == variable.as_bytes())
            {
                return true;
            }
        }
        false
    }
}
