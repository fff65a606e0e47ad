//! A job's activities in time, and the records that say where its time went.
//!
//! [`kinds`] sums the activities and [`events`] sorts them. [`steady`] finds the steady time in them, and
//! [`report`] writes the records.

mod events;
mod kinds;
mod report;
mod steady;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use records::Record;

use self::events::{Event, Events};
use self::kinds::Kinds;
use crate::activity::{Activity, Facts};

/// Where an activity ran, and how it got there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Lane {
    process: u32,
    device: u32,
    stream: u64,
    is_in_graph: Option<bool>,
}

/// The activities of one run. Its memory grows with the number of different kernels, geometries and streams only.
#[derive(Debug, Default)]
pub struct Timeline {
    /// What the source knows of the whole run.
    pub facts: Facts,
    kinds: Kinds,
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
        let end_ns = end_ns.max(start_ns);
        let kind = self.kinds.add(what, end_ns - start_ns);
        let (lane, _) = self.lanes.insert_full(Lane { process, device, stream, is_in_graph });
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
        let flaw = flaw.or(self.flaw.as_deref());
        match steady::measure(self) {
            Ok(steady) => report::records(self, &steady, run, flaw),
            Err(error) => report::records(self, &Default::default(), run, Some(&storage_flaw(&error))),
        }
    }
}

fn storage_flaw(error: &std::io::Error) -> String {
    format!("the timeline cannot be kept in {}: {error}", std::env::temp_dir().display())
}
