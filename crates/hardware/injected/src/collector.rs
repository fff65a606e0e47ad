//! Lends buffers to CUPTI, and sums the records in those that come back.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::cupti::{Cupti, KernelRecord};
use crate::launches::Launches;
use crate::range;
use crate::report::Report;
use crate::system::{self, lock};

/// A buffer holds about 1,200 records. CUPTI keeps it until all their kernels have ended, so a larger one would
/// lose more when the process is killed.
pub const BUFFER_BYTES: usize = 256 << 10;

/// The reason that is given wherever another profiler is the likely cause.
pub const OTHER_PROFILER: &str = "another profiler in the program, such as torch.profiler";

/// Words of 8 bytes, since CUPTI needs that alignment.
type Buffer = Box<[u64]>;

#[derive(Default)]
struct Buffers {
    free: Vec<Buffer>,
    /// Those that CUPTI has, by address.
    lent: HashMap<usize, Buffer>,
}

#[derive(Default)]
struct Sums {
    report: Report,
    is_changed: bool,
    dropped: u64,
    /// Records without a start or an end.
    untimed: u64,
    /// Records whose launch is not known, and so cannot be placed inside or outside the range.
    unplaced: u64,
}

/// All that has been collected. The program's threads take only the first two locks, and those briefly.
#[derive(Default)]
pub struct Collector {
    pub launches: Mutex<Launches>,
    buffers: Mutex<Buffers>,
    sums: Mutex<Sums>,
}

impl Collector {
    /// A buffer of [`BUFFER_BYTES`] for CUPTI to fill.
    pub fn lend(&self) -> *mut u8 {
        let mut buffers = lock(&self.buffers);
        let buffer = buffers.free.pop().unwrap_or_else(|| vec![0; BUFFER_BYTES / 8].into());
        buffers.lent.entry(buffer.as_ptr().addr()).or_insert(buffer).as_mut_ptr().cast()
    }

    /// Sums the records in a buffer, and keeps it to lend again.
    ///
    /// # Safety
    /// `start` and `used` must be as CUPTI returned them.
    pub unsafe fn take(&self, cupti: Cupti, start: *mut u8, used: usize) {
        let mut sums = lock(&self.sums);
        sums.is_changed = true;
        // SAFETY: the caller vouches for the buffer.
        unsafe { cupti.for_each_kernel(start, used, |record| self.add(record, &mut sums)) };
        let mut buffers = lock(&self.buffers);
        if let Some(buffer) = buffers.lent.remove(&start.addr()) {
            buffers.free.push(buffer);
        } else if !start.is_null() {
            sums.report.gaps.insert(format!("shared CUPTI with {OTHER_PROFILER}"));
        }
    }

    fn add(&self, record: &KernelRecord, sums: &mut Sums) {
        let is_in_range = lock(&self.launches).settle(record.correlation);
        match is_in_range {
            Some(false) => {}
            None if range::wanted().is_some() => sums.unplaced += 1,
            _ if record.start == 0 || record.end < record.start => sums.untimed += 1,
            _ => {
                // SAFETY: CUPTI keeps the name at least until the buffer has been read.
                let name = unsafe { system::text(record.name) }.to_string_lossy();
                sums.report.add(&name, record.geometry, record.end - record.start);
            }
        }
    }

    /// Whether CUPTI has a buffer that may yet bring the record of a launch.
    pub fn expects_records(&self) -> bool {
        let has_lent = !lock(&self.buffers).lent.is_empty();
        has_lent && lock(&self.launches).unrecorded() > 0
    }

    /// Whether a buffer has come back since this was last asked.
    pub fn take_change(&self) -> bool {
        std::mem::take(&mut lock(&self.sums).is_changed)
    }

    /// The trace so far.
    pub fn report(&self, cupti: Cupti) -> Report {
        let dropped = cupti.take_dropped();
        let mut sums = lock(&self.sums);
        sums.dropped += dropped;
        let mut report = sums.report.clone();
        report.saw_range = range::was_seen();
        for (count, what) in [
            (sums.dropped, "records that CUPTI dropped"),
            (sums.untimed, "kernels without timestamps, which had not ended or which CUPTI could not time"),
            (sums.unplaced, "kernels whose launch was not seen, and which may lie in the range"),
        ] {
            if count > 0 {
                report.gaps.insert(format!("had {count} {what}"));
            }
        }
        report
    }

    /// The trace after the last flush, when every launch must have had its record.
    pub fn last_report(&self, cupti: Cupti) -> Report {
        let mut report = self.report(cupti);
        report.is_finished = true;
        let (unrecorded, dropped) = (lock(&self.launches).unrecorded(), lock(&self.sums).dropped);
        if unrecorded as u64 > dropped {
            let gap = format!("got no record of {unrecorded} launches: is there {OTHER_PROFILER}?");
            report.gaps.insert(gap);
        } else if !lock(&self.buffers).lent.is_empty() {
            report.gaps.insert(format!("did not get all its records back: is there {OTHER_PROFILER}?"));
        }
        report
    }
}
