//! The locks that keep a second run out of a journal, a folder of results or a file of winners.

use std::fs::{File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

/// This is long enough for the jobs of a killed run to be stopped.
const PATIENCE: Duration = Duration::from_secs(8);

/// Locks `file` until every copy of its descriptor is closed. Returns false if another run keeps the lock.
pub fn acquire(file: &File) -> bool {
    let started = Instant::now();
    // A file system without locks is no reason to refuse the work, so other errors are ignored.
    while let Err(TryLockError::WouldBlock) = file.try_lock() {
        if started.elapsed() >= PATIENCE {
            return false;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    true
}

/// Keeps other runs from reading and replacing the file at `path` until the returned one is dropped. A file that
/// does not exist is made, empty.
pub fn for_replacing(path: &Path) -> Result<File> {
    loop {
        let file = File::options().create(true).append(true).open(path);
        let file = file.with_context(|| format!("cannot write {}", path.display()))?;
        let _ = file.lock();
        // The run that held the lock has replaced the file, unless it failed.
        if path.metadata().is_ok_and(|now| file.metadata().is_ok_and(|ours| ours.ino() == now.ino())) {
            return Ok(file);
        }
    }
}
