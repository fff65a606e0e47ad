//! Takes turns on the device with the other workers of a search, through the lock in `$TUNE_LOCK`.
//!
//! Several workers may check their kernels at once, but one that is timing has the device to itself. Workers that
//! wait to time go first. The checks therefore pile up and run side by side, instead of one between each two timings.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Write};
use std::time::Duration;

use anyhow::Result;
use devices::Kind;

use crate::plan::Plan;
use crate::search::{self, while_waiting};
use crate::target::Target;
use crate::worker::Job;

/// Larger cases are checked one at a time, since those of all workers together may not fit on the device.
const LARGEST_SHARED: usize = 256 << 20;

/// A GPU keeps its clocks up for this long after a kernel was timed on it.
const STAYS_WARM: Duration = Duration::from_millis(100);

/// The right to use the device, until it is dropped. Outside a search it holds nothing.
pub struct Turn {
    locks: Option<Locks>,
    may_share: bool,
}

struct Locks {
    device: File,
    /// Each worker that times, or waits to, has a shared lock on this file. It adds a byte when it is done.
    timing_queue: File,
}

impl Turn {
    /// Waits until nobody is timing.
    pub fn take(job: &Job<'_>, plan: &Plan) -> Result<Self> {
        Self::wait(job, plan.bytes() <= LARGEST_SHARED)
    }

    /// Keeps the other workers from timing a kernel on the CPU, which work such as compiling would disturb.
    pub fn for_host_work(job: &Job<'_>, target: &Target) -> Result<Option<Self>> {
        (target.kind == Kind::Cpu).then(|| Self::wait(job, true)).transpose()
    }

    fn wait(job: &Job<'_>, may_share: bool) -> Result<Self> {
        let Some(mut path) = search::lock_file(job.args) else { return Ok(Self { locks: None, may_share }) };
        // Workers with leases of their own are on different devices, and need not wait for each other.
        if let Some(label) = devices::leased_label() {
            path.push(format!("-{}", label.to_string().replace('/', "-")));
        }
        job.enter("waiting for the device")?;
        let locks = Locks::open(&path).map_err(trouble)?;
        while_waiting(|| if may_share { locks.share() } else { locks.device.lock() }).map_err(trouble)?;
        Ok(Self { locks: Some(locks), may_share })
    }

    /// Runs `work` while no other worker uses the device.
    pub fn alone<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let Some(locks) = self.locks.as_ref().filter(|_| self.may_share) else { return work() };
        while_waiting(|| locks.begin_timing()).map_err(trouble)?;
        let result = work()?;
        while_waiting(|| locks.end_timing()).map_err(trouble)?;
        Ok(result)
    }

    /// Whether a worker was timing on this device a moment ago.
    pub fn follows_timing(&self) -> bool {
        let queue = self.locks.as_ref().and_then(|locks| locks.timing_queue.metadata().ok());
        let since =
            queue.filter(|queue| queue.len() > 0).and_then(|queue| queue.modified().ok()?.elapsed().ok());
        since.is_some_and(|since| since < STAYS_WARM)
    }
}

impl Locks {
    fn open(path: &OsStr) -> io::Result<Self> {
        let open = |path: &OsStr| File::options().create(true).append(true).open(path);
        Ok(Self { device: open(path)?, timing_queue: open(&[path, "queue".as_ref()].join("-".as_ref()))? })
    }

    /// Waits until the queue is empty, and then shares the device.
    fn share(&self) -> io::Result<()> {
        self.timing_queue.lock()?;
        self.timing_queue.unlock()?;
        self.device.lock_shared()
    }

    fn begin_timing(&self) -> io::Result<()> {
        self.timing_queue.lock_shared()?;
        self.device.unlock()?;
        self.device.lock()
    }

    fn end_timing(&self) -> io::Result<()> {
        (&self.timing_queue).write_all(b".")?;
        self.device.unlock()?;
        self.timing_queue.unlock()?;
        self.share()
    }
}

fn trouble(error: io::Error) -> io::Error {
    child::machine_trouble(format!("cannot lock the file in TUNE_LOCK: {error}"))
}
