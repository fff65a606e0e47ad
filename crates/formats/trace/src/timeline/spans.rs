//! Where each kind of work lies in the order of its track, which is one process on one GPU.
//!
//! Places in that order stand in for times, because start-up can take any share of the time.

use std::io;
use std::ops::RangeInclusive;

use super::Timeline;
use super::events::Event;

/// Some launches, and the places of the first and the last of them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub first: u64,
    pub last: u64,
    pub launches: u64,
    pub nanoseconds: u64,
}

impl Span {
    pub fn of(event: Event, place: u64) -> Self {
        Self { first: place, last: place, launches: 1, nanoseconds: event.duration_ns() }
    }

    pub fn add(&mut self, other: Self) {
        if self.launches == 0 {
            *self = other;
        } else if other.launches > 0 {
            self.first = self.first.min(other.first);
            self.last = self.last.max(other.last);
            self.launches += other.launches;
            self.nanoseconds = self.nanoseconds.saturating_add(other.nanoseconds);
        }
    }

    pub fn length(self) -> u64 {
        self.last - self.first + 1
    }
}

/// For each track, the places that are passed over, in the order of their starts.
pub type Skipped = [Vec<RangeInclusive<u64>>];

/// Calls `visit` with each event that is not skipped and with its place, in the order of their starts.
pub fn walk(timeline: &Timeline, skipped: &Skipped, mut visit: impl FnMut(Event, u64)) -> io::Result<()> {
    let mut places = vec![0; timeline.tracks.len()];
    let mut ahead: Vec<&[_]> = skipped.iter().map(Vec::as_slice).collect();
    ahead.resize(places.len(), &[]);
    timeline.events.for_each(|event| {
        let track = timeline.kinds[event.kind].track;
        let place = places[track];
        places[track] += 1;
        while ahead[track].first().is_some_and(|range| *range.end() < place) {
            ahead[track] = &ahead[track][1..];
        }
        if !ahead[track].first().is_some_and(|range| range.contains(&place)) {
            visit(event, place);
        }
    })
}

/// The span of each kind.
pub fn of_kinds(timeline: &Timeline, skipped: &Skipped) -> io::Result<Vec<Span>> {
    let mut spans = vec![Span::default(); timeline.kinds.len()];
    walk(timeline, skipped, |event, place| spans[event.kind].add(Span::of(event, place)))?;
    Ok(spans)
}
