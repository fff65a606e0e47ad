//! Turns the program's calls and CUPTI's records into the events and the report of one process.

use std::collections::HashMap;
use std::ffi::CString;
use std::path::Path;

use crate::calls::Call;
use crate::events::{Event, EventWriter, Task, Work};
use crate::launches::Launches;
use crate::mappings::{Change, Mappings};
use crate::records::{self, Origin, Record, Transfer};
use crate::report::{Kernel, Report, Shape};
use crate::{range, report_file, system};

/// What a thread of the program has done.
#[derive(Clone, Copy)]
pub enum Note {
    Began { call: Call, correlation: u32, is_in_range: bool },
    Refused { call: Call, correlation: u32 },
    Waited { at_ns: u64 },
    ChangedMemory { at_ns: u64, change: Change },
}

/// All that has been recorded.
#[derive(Default)]
pub struct Recording {
    pub report: Report,
    pub launches: Launches,
    mappings: Mappings,
    events: EventWriter,
    has_lost_events: bool,
    /// The place of each kernel in the report's list.
    places: HashMap<CString, HashMap<Shape, u32>>,
    /// Records without a start or an end.
    pub untimed: u64,
    /// Kernels whose launch is not known, and so cannot be placed inside or outside the range.
    pub unplaced: u64,
    /// Whether the record of a call of the driver has come.
    pub has_driver_call: bool,
}

impl Recording {
    pub fn add_note(&mut self, note: Note) {
        match note {
            Note::Began { call, correlation, is_in_range } => {
                self.launches.begin(call, correlation, is_in_range)
            }
            Note::Refused { call, correlation } => self.launches.refuse(call, correlation),
            Note::Waited { at_ns } => self.events.write(at_ns, Event::Wait),
            Note::ChangedMemory { at_ns, change } => {
                for event in self.mappings.apply(change) {
                    self.events.write(at_ns, event);
                }
            }
        }
    }

    pub fn add_record(&mut self, record: Record<'_>) {
        match record {
            Record::Kernel(kernel) => self.add_kernel(kernel),
            Record::Copy(copy, origin) => self.add_transfer(
                Task::Copy { from: copy.from, to: copy.to, bytes: copy.bytes },
                copy,
                origin,
            ),
            Record::Memset(memset, origin) => self.add_transfer(Task::Memset(memset.bytes), memset, origin),
            Record::Memory(memory) => {
                if let Some(bytes) = memory.growth() {
                    self.events.write(memory.time, Event::Memory { device: memory.device, bytes });
                }
            }
            Record::DriverCall => self.has_driver_call = true,
        }
    }

    /// Appends the new events to the file beside the report at `path`.
    pub fn store_events(&mut self, path: &Path) {
        if self.events.bytes.is_empty() {
            return;
        }
        // Each time is stored relative to the one before it, so nothing can follow a failed write.
        if !self.has_lost_events {
            match report_file::append_events(path, &self.events.bytes) {
                Ok(()) => self.report.event_bytes += self.events.bytes.len() as u64,
                Err(error) => {
                    self.has_lost_events = true;
                    self.report.gaps.insert(format!("could not store its records: {error}"));
                }
            }
        }
        self.events.bytes.clear();
    }

    fn add_kernel(&mut self, record: &records::Kernel) {
        match self.launches.settle_kernel(record.correlation) {
            Some(false) => {}
            None if range::wanted().is_some() => self.unplaced += 1,
            _ => {
                let Some(nanoseconds) = self.duration(record.start, record.end) else { return };
                let (task, is_in_graph) = (Task::Kernel(self.place_of(record)), record.graph != 0);
                let work =
                    Work { task, device: record.device, stream: record.stream, nanoseconds, is_in_graph };
                self.events.write(record.start, Event::Work(work));
            }
        }
    }

    fn add_transfer(&mut self, task: Task, record: &Transfer, origin: Origin) {
        // A transfer that no call asked for is the driver's own, as when it loads a module, and is in no range.
        if !self.launches.settle_uncounted(origin.correlation).unwrap_or(range::wanted().is_none()) {
            return;
        }
        let Some(nanoseconds) = self.duration(record.start, record.end) else { return };
        let is_in_graph = origin.graph != 0;
        let work = Work { task, device: record.device, stream: record.stream, nanoseconds, is_in_graph };
        self.events.write(record.start, Event::Work(work));
    }

    /// The time from `start` to `end`. A record that lacks either is counted.
    fn duration(&mut self, start: u64, end: u64) -> Option<u64> {
        let nanoseconds = end.checked_sub(start).filter(|_| start != 0);
        self.untimed += u64::from(nanoseconds.is_none());
        nanoseconds
    }

    fn place_of(&mut self, record: &records::Kernel) -> u32 {
        // SAFETY: CUPTI keeps the name at least until the buffer has been read.
        let name = unsafe { system::text(record.name) };
        let shape = Shape {
            geometry: record.geometry,
            registers: record.registers.into(),
            shared_bytes: record.static_shared_bytes.saturating_add(record.dynamic_shared_bytes),
        };
        if let Some(&place) = self.places.get(name).and_then(|shapes| shapes.get(&shape)) {
            return place;
        }
        let place = self.report.kernels.len() as u32;
        self.places.entry(name.to_owned()).or_default().insert(shape, place);
        let name = name.to_string_lossy().into_owned();
        self.report.kernels.push(Kernel { name, shape, stack_bytes: None, code: None });
        place
    }
}
