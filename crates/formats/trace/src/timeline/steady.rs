//! The steady time of a job.

use std::io;

use foldhash::HashMap;

use super::Timeline;
use super::events::Event;

/// What one kind of work adds to the steady time.
#[derive(Clone, Debug, Default)]
pub struct Share {
    pub launches: u64,
    pub busy_ns: f64,
    pub idle_ns: f64,
    /// The idle time, by the kind that ran before it.
    pub idle_after: HashMap<usize, f64>,
    pub overlap_ns: f64,
    /// The time beside each other kind.
    pub overlaps: HashMap<usize, f64>,
}

#[derive(Default)]
pub struct Steady {
    pub shares: HashMap<usize, Share>,
    pub graph_launches: Option<u64>,
    pub waits: Option<u64>,
    pub stretch: Vec<Event>,
}

impl Steady {
    pub fn launches(&self) -> u64 {
        self.shares.values().map(|share| share.launches).sum()
    }
}

pub fn measure(timeline: &Timeline) -> io::Result<Steady> {
    let counts: Vec<u64> = timeline.kinds.iter().map(|(_, kind)| kind.launches).collect();
    let least = counts.iter().copied().max().unwrap_or(0).min(3);
    let mut steady = Steady::default();
    let mut gaps: HashMap<(usize, usize), (u64, u64, u64)> = HashMap::default();
    let mut last: Option<Event> = None;
    let mut skipped = counts.iter().sum::<u64>() / 2;
    timeline.events.for_each(|event| {
        let before = last.unwrap_or(Event { end_ns: event.start_ns, ..event });
        if counts[event.kind] >= least {
            let share = steady.shares.entry(event.kind).or_default();
            share.launches += 1;
            share.busy_ns += event.end_ns.saturating_sub(event.start_ns.max(before.end_ns)) as f64;
            let overlap = before.end_ns.min(event.end_ns).saturating_sub(event.start_ns) as f64;
            share.overlap_ns += overlap;
            *share.overlaps.entry(before.kind).or_default() += overlap;
            let gap = event.start_ns.saturating_sub(before.end_ns);
            let (count, sum, longest) = gaps.entry((before.kind, event.kind)).or_default();
            (*count, *sum, *longest) = (*count + 1, *sum + gap, gap.max(*longest));
            if let Some(is_in_graph) = timeline.lanes[event.lane].is_in_graph {
                *steady.graph_launches.get_or_insert(0) += u64::from(is_in_graph);
            }
        }
        if skipped > 0 {
            skipped -= 1;
        } else if steady.stretch.len() < 60 {
            steady.stretch.push(event);
        }
        if event.end_ns > before.end_ns {
            last = Some(event);
        }
    })?;
    for ((before, kind), (count, sum, longest)) in gaps {
        if count > 2 {
            let idle = (sum - longest) as f64 * count as f64 / (count - 1) as f64;
            let share = steady.shares.entry(kind).or_default();
            share.idle_ns += idle;
            share.idle_after.insert(before, idle);
        }
    }
    timeline.waits.for_each(|_| *steady.waits.get_or_insert(0) += 1)?;
    Ok(steady)
}
