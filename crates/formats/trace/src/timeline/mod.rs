//! A job's activities in time, and the records that say where its time went.
//!
//! [`kinds`] sums the activities, [`events`] sorts them and [`stamps`] checks their times. [`steady`] finds the steady
//! time: [`tuning`] and [`start_up`] read from the [`spans`] which work stays out, [`sweep`] shares the time out
//! among the rest, and [`recurrence`] says which gaps count. [`report`] writes the records.

mod events;
mod kinds;
mod recurrence;
mod report;
mod spans;
mod stamps;
mod start_up;
mod steady;
mod sweep;
#[cfg(test)]
mod tests;
mod tuning;

use std::io;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use records::Record;

use self::events::{Event, Events};
use self::kinds::Kinds;
use self::steady::Steady;
use crate::activity::{Activity, Facts};

/// One process on one GPU. Each has a start-up of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Track {
    process: u32,
    device: u32,
}

/// Where an activity ran, and how it got there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Lane {
    track: usize,
    stream: u64,
    is_in_graph: Option<bool>,
}

/// The activities of one run. Its memory grows with the number of different kernels, geometries and streams only.
#[derive(Debug, Default)]
pub struct Timeline {
    /// What the source knows of the whole run.
    pub facts: Facts,
    kinds: Kinds,
    tracks: IndexSet<Track, RandomState>,
    lanes: IndexSet<Lane, RandomState>,
    events: Events,
    waits: Events,
    /// The first reason why the timeline is not whole.
    flaw: Option<String>,
}

impl Timeline {
    /// Adds an activity. They may come in any order.
    pub fn add(&mut self, activity: Activity<'_>) {
        let Activity { what, process, device, stream, start_ns, end_ns, is_in_graph } = activity;
        // Tracers give 0 for a time that they could not take.
        if end_ns == 0 || end_ns < start_ns {
            self.flaw.get_or_insert_with(|| {
                "some launches were not timed: they end at 0, or before they start".into()
            });
            return;
        }
        let (track, _) = self.tracks.insert_full(Track { process, device });
        let kind = self.kinds.add(track, what, end_ns - start_ns);
        let (lane, _) = self.lanes.insert_full(Lane { track, stream, is_in_graph });
        if let Err(error) = self.events.push(Event { start_ns, end_ns, kind, lane }) {
            self.flaw.get_or_insert_with(|| storage_flaw(&error));
        }
    }

    /// Notes that the host began to wait for the GPU at `at_ns`.
    pub fn add_wait(&mut self, at_ns: u64) {
        if let Err(error) = self.waits.push(Event { start_ns: at_ns, end_ns: at_ns, kind: 0, lane: 0 }) {
            self.flaw.get_or_insert_with(|| storage_flaw(&error));
        }
    }

    /// Whether no kernel was launched.
    pub fn is_empty(&self) -> bool {
        !self.kinds.has_kernel()
    }

    /// A record for each kernel and geometry and for each kind of copy, and then `job`, `busy` and `gpu`.
    ///
    /// `run` and `flaw` are as for [`crate::Totals::records`].
    pub fn records(&self, run: &Record, flaw: Option<&str>) -> Vec<Record> {
        let (steady, own_flaw) =
            self.analyse().unwrap_or_else(|error| (Steady::default(), Some(storage_flaw(&error))));
        report::records(self, &steady, run, flaw.or(self.flaw.as_deref()).or(own_flaw.as_deref()))
    }

    /// The steady time, and why it cannot be trusted.
    fn analyse(&self) -> io::Result<(Steady, Option<String>)> {
        let flaw = stamps::find_overrun(self)?.map(|event| {
            let part = cli::excerpt(&self.kinds.labels()[event.kind].part, 100).to_string();
            let time_ms = event.duration_ns() as f64 / 1e6;
            format!("a time stamp is broken: {part} lasts {time_ms} ms, while later work of its stream starts and ends")
        });
        Ok((steady::measure(self)?, flaw))
    }

    fn device_of(&self, kind: usize) -> u32 {
        self.tracks[self.kinds[kind].track].device
    }
}

fn storage_flaw(error: &io::Error) -> String {
    format!("the timeline cannot be kept in {}: {error}", std::env::temp_dir().display())
}
