//! The steady time of a job, as docs/kernel-trace.md describes it.

use std::collections::BTreeMap;
use std::io;

use super::events::Event;
use super::recurrence::Times;
use super::spans::{self, Span};
use super::start_up::{self, Selection};
use super::sweep::{Share, Sweep};
use super::{Timeline, tuning};

/// A shape that is launched less often than this is judged together with the other rare shapes of its kernel.
const LEAST_OWN_SERIES: u64 = 10;
/// So many activities are kept for a report to draw.
const STRETCH_LENGTH: usize = 48;
/// GPUs that wait for each other take equally long. This weight on the busy time picks the one that holds them up.
const BUSY_WEIGHT: f64 = 0.1;

#[derive(Default)]
pub struct Steady {
    /// The share of each kind.
    pub shares: Vec<Share>,
    /// The GPUs that the job waits for.
    pub devices: Vec<u32>,
    pub waits: Option<u64>,
    pub stretch: Vec<Event>,
}

/// Launches that are alike, so that their gaps and durations can be compared.
#[derive(Default)]
struct Series {
    kinds: Vec<usize>,
    span: Span,
    seen: u64,
    gaps: Times,
    durations: Times,
}

#[derive(Default)]
struct Device {
    sweep: Sweep,
    start_ns: u64,
    end_ns: u64,
    stretch: Vec<Event>,
    /// The gaps of the main loops that recur before no single launch.
    strays: Times,
    /// Its steady time, and a little more for being busy.
    weight: f64,
}

pub fn measure(timeline: &Timeline) -> io::Result<Steady> {
    let tunings = tuning::find(timeline)?;
    let spans = spans::of_kinds(timeline, &tunings)?;
    let selection = start_up::select(timeline, &spans);
    let (mut all_series, series_of_kinds) = group(timeline, &spans);
    let mut shares = vec![Share::default(); spans.len()];
    let mut devices: BTreeMap<u32, Device> = BTreeMap::new();
    spans::walk(timeline, &tunings, |event, place| {
        let kind = &timeline.kinds[event.kind];
        let series = &mut all_series[series_of_kinds[event.kind]];
        let quarter = (4 * series.seen / series.span.launches) as usize;
        series.seen += 1;
        if selection.steady_from[kind.family].is_none_or(|from| place < from) {
            return;
        }
        let device = devices.entry(timeline.device_of(event.kind));
        let device = device.or_insert_with(|| Device { start_ns: event.start_ns, ..Device::default() });
        device.end_ns = device.end_ns.max(event.end_ns);
        if device.stretch.len() < STRETCH_LENGTH
            && (!device.stretch.is_empty() || starts_stretch(timeline, &selection, event, place))
        {
            device.stretch.push(event);
        }
        let gap = device.sweep.start(event, &mut shares);
        let share = &mut shares[event.kind];
        share.launches += 1;
        if let Some(is_in_graph) = timeline.lanes[event.lane].is_in_graph {
            *share.graph_launches.get_or_insert(0) += u64::from(is_in_graph);
        }
        series.durations.add(event.duration_ns(), quarter);
        // The time before the first event is start-up of unknown length, which a typical gap replaces.
        series.gaps.add(gap.map_or(u64::MAX, |gap| gap.nanoseconds), quarter);
        if let Some(gap) = gap.filter(|gap| gap.nanoseconds > 0 && quarter > 0) {
            *share.idle_after.entry(gap.after).or_default() += gap.nanoseconds as f64;
        }
    })?;
    for device in devices.values_mut() {
        device.sweep.end_all_until(u64::MAX, &mut shares);
    }
    settle(timeline, &selection, &all_series, &mut devices, &mut shares);

    let chosen = longest_chain(&devices);
    for (kind, share) in shares.iter_mut().enumerate() {
        if !chosen.contains(&timeline.device_of(kind)) {
            *share = Share::default();
        }
    }
    let mut waits = None;
    timeline.waits.for_each(|wait| {
        let is_steady =
            chosen.iter().any(|id| (devices[id].start_ns..=devices[id].end_ns).contains(&wait.start_ns));
        *waits.get_or_insert(0) += u64::from(is_steady);
    })?;
    let heaviest = chosen.iter().map(|id| &devices[id]).max_by(|a, b| a.weight.total_cmp(&b.weight));
    let stretch = heaviest.map(|device| device.stretch.clone()).unwrap_or_default();
    Ok(Steady { shares, devices: chosen, waits, stretch })
}

/// The series, and the index of each kind's.
fn group(timeline: &Timeline, spans: &[Span]) -> (Vec<Series>, Vec<usize>) {
    let mut all_series: indexmap::IndexMap<_, Series> = indexmap::IndexMap::new();
    let mut series_of_kinds = Vec::new();
    for (index, (kind, &span)) in timeline.kinds.iter().zip(spans).enumerate() {
        let entry = all_series.entry((kind.family, (span.launches >= LEAST_OWN_SERIES).then_some(index)));
        series_of_kinds.push(entry.index());
        let series = entry.or_default();
        series.kinds.push(index);
        series.span.add(span);
    }
    (all_series.into_values().collect(), series_of_kinds)
}

/// The stretch starts with the main kernel, halfway through its loop, so that those of two runs can be compared.
fn starts_stretch(timeline: &Timeline, selection: &Selection, event: Event, place: u64) -> bool {
    let kind = &timeline.kinds[event.kind];
    selection.loops[kind.track]
        .is_none_or(|main| main.family == kind.family && place >= main.span.first + main.span.length() / 2)
}

/// Gives each kind its part of the recurring gaps of its series, and takes the cold launches off its busy time.
fn settle(
    timeline: &Timeline,
    selection: &Selection,
    all_series: &[Series],
    devices: &mut BTreeMap<u32, Device>,
    shares: &mut [Share],
) {
    let is_in_loop = |series: &Series| {
        selection.loops[timeline.kinds[series.kinds[0]].track].is_some_and(|main| !main.outlasts(series.span))
            && series.span.launches >= 4
    };
    for series in all_series.iter().filter(|series| is_in_loop(series)) {
        if let Some(device) = devices.get_mut(&timeline.device_of(series.kinds[0])) {
            device.strays.add_strays(&series.gaps);
        }
    }
    for series in all_series {
        let Some(device) = devices.get_mut(&timeline.device_of(series.kinds[0])) else { continue };
        let stray_ns = if is_in_loop(series) { series.gaps.stray_sum(&device.strays) } else { 0.0 };
        let idle_ns = series.gaps.recurring_sum() + stray_ns;
        let launches: u64 = series.kinds.iter().map(|&kind| shares[kind].launches).sum();
        // Launches of different shapes differ in length without being cold.
        let is_one_shape = series.kinds.len() == 1 && launches >= LEAST_OWN_SERIES;
        let warm_share = if is_one_shape { series.durations.warm_share() } else { 1.0 };
        for &kind in &series.kinds {
            let share = &mut shares[kind];
            share.idle_ns = idle_ns * share.launches as f64 / launches.max(1) as f64;
            if idle_ns == 0.0 {
                share.idle_after.clear();
            }
            share.busy_ns *= warm_share;
            share.overlap_ns *= warm_share;
            device.weight += share.idle_ns + share.busy_ns * (1.0 + BUSY_WEIGHT);
        }
    }
}

/// The GPUs that the job waits for: the slowest of those that work at the same time, and all that take turns.
fn longest_chain(devices: &BTreeMap<u32, Device>) -> Vec<u32> {
    let mut by_end: Vec<_> = devices.iter().collect();
    by_end.sort_by_key(|(_, device)| device.end_ns);
    // For each GPU, the end, the weight and the members of the heaviest chain that ends with it.
    let mut chains: Vec<(u64, f64, Vec<u32>)> = Vec::new();
    for (&id, device) in by_end {
        let before =
            chains.iter().filter(|chain| chain.0 <= device.start_ns).max_by(|a, b| a.1.total_cmp(&b.1));
        let (_, weight, mut members) = before.cloned().unwrap_or_default();
        members.push(id);
        chains.push((device.end_ns, weight + device.weight, members));
    }
    chains.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default().2
}
