//! One GPU's activities in the order of their starts: who ran alone, who beside whom, and what came after a gap.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;

use super::events::Event;

/// An activity is compared with at most so many that still run, which keeps a crowded timeline quick to read.
const MOST_NEIGHBOURS: usize = 16;

/// What one kind of work adds to the steady time.
#[derive(Clone, Debug, Default)]
pub struct Share {
    pub launches: u64,
    pub graph_launches: Option<u64>,
    pub busy_ns: f64,
    pub idle_ns: f64,
    /// The gaps before it, by the kind that ran before them.
    pub idle_after: HashMap<usize, f64>,
    pub overlap_ns: f64,
    /// The time beside each other kind.
    pub overlaps: HashMap<usize, f64>,
}

/// The time in which a GPU had nothing to do.
#[derive(Clone, Copy)]
pub struct Gap {
    pub nanoseconds: u64,
    /// The kind that ended last before it.
    pub after: usize,
}

/// Two clocks run while the GPU works: one slowed by the number of activities, and one only while there are several.
/// An activity's share of the time, and its overlap, are what these show between its start and its end.
#[derive(Default)]
pub struct Sweep {
    now_ns: u64,
    share_clock: f64,
    overlap_clock: f64,
    /// The end and the kind of each activity that runs.
    running: BinaryHeap<Reverse<(u64, usize)>>,
    latest_kind: Option<usize>,
}

impl Sweep {
    /// Starts `event`, and gives the gap before it. The first event has none.
    pub fn start(&mut self, event: Event, shares: &mut [Share]) -> Option<Gap> {
        self.end_all_until(event.start_ns, shares);
        let nanoseconds = if self.running.is_empty() { event.start_ns - self.now_ns } else { 0 };
        let gap = self.latest_kind.map(|after| Gap { nanoseconds, after });
        self.latest_kind.get_or_insert(event.kind);
        self.advance(event.start_ns);
        for &Reverse((end_ns, other)) in self.running.iter().take(MOST_NEIGHBOURS) {
            let together = (end_ns.min(event.end_ns) - event.start_ns) as f64;
            *shares[event.kind].overlaps.entry(other).or_default() += together;
            *shares[other].overlaps.entry(event.kind).or_default() += together;
        }
        shares[event.kind].busy_ns -= self.share_clock;
        shares[event.kind].overlap_ns -= self.overlap_clock;
        self.running.push(Reverse((event.end_ns, event.kind)));
        gap
    }

    pub fn end_all_until(&mut self, time_ns: u64, shares: &mut [Share]) {
        while let Some(&Reverse((end_ns, kind))) = self.running.peek()
            && end_ns <= time_ns
        {
            self.advance(end_ns);
            self.running.pop();
            shares[kind].busy_ns += self.share_clock;
            shares[kind].overlap_ns += self.overlap_clock;
            self.latest_kind = Some(kind);
        }
    }

    fn advance(&mut self, time_ns: u64) {
        let passed = (time_ns - self.now_ns) as f64;
        self.now_ns = time_ns;
        if !self.running.is_empty() {
            self.share_clock += passed / self.running.len() as f64;
        }
        if self.running.len() > 1 {
            self.overlap_clock += passed;
        }
    }
}
