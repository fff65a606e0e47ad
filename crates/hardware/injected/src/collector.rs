//! Lends buffers to CUPTI, has those that come back recorded, and says whether the trace is whole.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard};

use crate::cubin::{self, Modules};
use crate::cupti::Cupti;
use crate::recording::{Note, Recording};
use crate::report::Report;
use crate::system::lock;
use crate::{machine, range};

/// A buffer holds about 1,200 records. CUPTI keeps it until all their kernels have ended, so a larger one would
/// lose more when the process is killed.
pub const BUFFER_BYTES: usize = 256 << 10;

/// The reason that is given wherever another profiler is the likely cause.
pub const OTHER_PROFILER: &str = "another profiler in the program, such as torch.profiler";

/// Words of 8 bytes, since CUPTI needs that alignment.
type Buffer = Box<[u64]>;

#[derive(Default)]
struct Buffers {
    /// Those that hold only zeros.
    free: Vec<Buffer>,
    /// Those that CUPTI has, by address.
    lent: HashMap<usize, Buffer>,
}

/// All that has been collected. The program's threads never take the lock of `recording`, and the others briefly.
pub struct Collector {
    pub cupti: Cupti,
    /// The file of the report.
    pub path: PathBuf,
    notes: Mutex<Vec<Note>>,
    buffers: Mutex<Buffers>,
    modules: Mutex<Modules>,
    recording: Mutex<Recording>,
    dropped: AtomicU64,
}

impl Collector {
    pub fn new(cupti: Cupti, path: PathBuf) -> Self {
        let (notes, buffers, modules, recording, dropped) = Default::default();
        Self { cupti, path, notes, buffers, modules, recording, dropped }
    }

    /// Keeps a note for later, which is all that a launch costs the program here.
    pub fn note(&self, note: Note) {
        lock(&self.notes).push(note);
    }

    pub fn add_module(&self, cubin: &[u8]) {
        let kernels = cubin::kernels(cubin).unwrap_or_default();
        lock(&self.modules).add(kernels);
    }

    /// A buffer of [`BUFFER_BYTES`] zeros for CUPTI to fill.
    pub fn lend(&self) -> *mut u8 {
        let mut buffers = lock(&self.buffers);
        let buffer = buffers.free.pop().unwrap_or_else(|| vec![0; BUFFER_BYTES / 8].into());
        buffers.lent.entry(buffer.as_ptr().addr()).or_insert(buffer).as_mut_ptr().cast()
    }

    /// Records what is in a buffer, and keeps it to lend again.
    ///
    /// # Safety
    /// `start` and `used` must be as CUPTI returned them.
    pub unsafe fn take(&self, start: *mut u8, used: usize) {
        let mut recording = self.recording();
        // SAFETY: the caller vouches for the buffer.
        unsafe { self.cupti.for_each_record(start, used, |record| recording.add_record(record)) };
        recording.store_events(&self.path);
        let returned = lock(&self.buffers).lent.remove(&start.addr());
        if let Some(mut buffer) = returned {
            buffer.fill(0);
            lock(&self.buffers).free.push(buffer);
        } else if !start.is_null() {
            recording.report.gaps.insert(format!("shared CUPTI with {OTHER_PROFILER}"));
        }
    }

    /// The recording, with all notes so far.
    fn recording(&self) -> MutexGuard<'_, Recording> {
        let mut recording = lock(&self.recording);
        let room = Vec::with_capacity(lock(&self.notes).len());
        let notes = std::mem::replace(&mut *lock(&self.notes), room);
        for note in notes {
            recording.add_note(note);
        }
        recording
    }

    /// Whether CUPTI has a buffer that may yet bring the record of a launch.
    pub fn expects_records(&self) -> bool {
        let launches = &self.recording().launches;
        (launches.unrecorded() > 0 || launches.is_last_unconfirmed()) && !lock(&self.buffers).lent.is_empty()
    }

    /// Whether the latest launch has had no record, either for want of work or because the record went elsewhere.
    pub fn is_last_unconfirmed(&self) -> bool {
        self.recording().launches.is_last_unconfirmed()
    }

    /// How many bytes of events have been stored, once all that are known have been.
    pub fn store_events(&self) -> u64 {
        let mut recording = self.recording();
        recording.store_events(&self.path);
        recording.report.event_bytes
    }

    /// The trace so far.
    pub fn report(&self) -> Report {
        self.dropped.fetch_add(self.cupti.take_dropped(), SeqCst);
        let (mut report, untimed, unplaced) = {
            let recording = self.recording();
            (recording.report.clone(), recording.untimed, recording.unplaced)
        };
        for (count, what) in [
            (self.dropped.load(SeqCst), "records that CUPTI dropped"),
            (untimed, "launches without timestamps, which had not ended or which CUPTI could not time"),
            (unplaced, "kernels whose launch was not seen, and which may lie in the range"),
        ] {
            if count > 0 {
                report.gaps.insert(format!("had {count} {what}"));
            }
        }
        report.saw_range = range::was_seen();
        report.devices = machine::devices().to_vec();
        report.libraries = machine::libraries();
        for kernel in &mut report.kernels {
            let (modules, registers) = (lock(&self.modules), kernel.shape.registers);
            kernel.code = modules.agreed(&kernel.name, registers, |code| Some(code.hash));
            kernel.stack_bytes = modules.agreed(&kernel.name, registers, |code| code.stack_bytes);
        }
        report
    }

    /// The trace after the last flush, when every launch must have had its record.
    pub fn last_report(&self) -> Report {
        self.store_events();
        let mut report = Report { is_finished: true, ..self.report() };
        let recording = self.recording();
        let launches = &recording.launches;
        let is_last_lost = launches.is_last_unconfirmed() && !recording.has_driver_call;
        let unrecorded = launches.unrecorded() + usize::from(is_last_lost);
        if unrecorded as u64 > self.dropped.load(SeqCst) {
            let gap = format!("got no record of {unrecorded} launches: is there {OTHER_PROFILER}?");
            report.gaps.insert(gap);
        } else if !recording.has_driver_call && !lock(&self.buffers).lent.is_empty() {
            report.gaps.insert(format!("did not get all its records back: is there {OTHER_PROFILER}?"));
        }
        if launches.may_have_run_steered_graph {
            let gap =
                "used a graph with conditional nodes or for launch by the GPU, whose kernels CUPTI may miss";
            report.gaps.insert(gap.into());
        }
        report
    }
}
