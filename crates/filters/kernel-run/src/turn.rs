//! Takes turns on the device with the other workers of a search, through the lock in `$TUNE_LOCK`.
//!
//! Several workers may check their kernels at once, but one that is timing has the device to itself.

use std::fs::File;
use std::io;

use anyhow::Result;

use crate::plan::Plan;
use crate::worker::Job;

/// Larger cases are checked one at a time, since those of all workers together may not fit on the device.
const LARGEST_SHARED: usize = 256 << 20;

/// The right to use the device, until it is dropped. Outside a search it holds nothing.
pub struct Turn {
    lock: Option<File>,
    may_share: bool,
}

impl Turn {
    /// Waits until nobody is timing.
    pub fn take(job: &Job<'_>, plan: &Plan) -> Result<Self> {
        let may_share = plan.bytes() <= LARGEST_SHARED;
        let Some(mut path) = std::env::var_os("TUNE_LOCK").filter(|_| job.args.serve) else {
            return Ok(Self { lock: None, may_share });
        };
        // Workers with leases of their own are on different devices, and need not wait for each other.
        if let Some(label) = devices::leased_label() {
            path.push(format!("-{}", label.to_string().replace('/', "-")));
        }
        job.enter("waiting for the device")?;
        let lock = File::options().create(true).append(true).open(&path).map_err(trouble)?;
        if may_share { lock.lock_shared() } else { lock.lock() }.map_err(trouble)?;
        Ok(Self { lock: Some(lock), may_share })
    }

    /// Runs `work` while no other worker uses the device.
    pub fn alone<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let Some(lock) = self.lock.as_ref().filter(|_| self.may_share) else { return work() };
        lock.unlock().and_then(|()| lock.lock()).map_err(trouble)?;
        let result = work()?;
        lock.unlock().and_then(|()| lock.lock_shared()).map_err(trouble)?;
        Ok(result)
    }
}

fn trouble(error: io::Error) -> io::Error {
    child::machine_trouble(format!("cannot lock the file in TUNE_LOCK: {error}"))
}
