//! Time stamps that cannot be true.

use std::io;

use super::Timeline;
use super::events::Event;

/// A true launch can be this many times as long as the shortest of its kind, and still cover others of its stream.
const MOST_STRETCH: u64 = 100;

/// The first launch that seems to last while later ones of its own stream start and end.
pub fn find_overrun(timeline: &Timeline) -> io::Result<Option<Event>> {
    let mut overrun = None;
    // For each lane, the event that ends last, and how many it has covered.
    let mut longest: Vec<Option<(Event, u64)>> = vec![None; timeline.lanes.len()];
    timeline.events.for_each(|event| match &mut longest[event.lane] {
        Some((outer, covered)) if event.end_ns < outer.end_ns => {
            // The branches of a graph run side by side under the number of one stream.
            let is_in_order =
                timeline.lanes[event.lane].is_in_graph.map_or(outer.kind == event.kind, |is_in| !is_in);
            *covered += u64::from(is_in_order);
            if *covered >= 2 && outer.duration_ns() / MOST_STRETCH > timeline.kinds[outer.kind].shortest_ns {
                overrun.get_or_insert(*outer);
            }
        }
        other => *other = Some((event, 0)),
    })?;
    Ok(overrun)
}
