//! The lock that keeps a second run out of a journal or a folder of results.

use std::fs::{File, TryLockError};
use std::time::{Duration, Instant};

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
