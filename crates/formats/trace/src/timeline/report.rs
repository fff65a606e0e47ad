//! The records of a timeline.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use records::{Record, field};

use super::Timeline;
use super::kinds::{Kind, Label};
use super::steady::Steady;
use super::sweep::Share;
use crate::activity::Facts;
use crate::part::{BUSY_PART, JOB_PART};
use crate::short::short_names;
use crate::stretch::{Bar, Stretch};
use crate::totals::{NO_LAUNCH, Totals, set_milliseconds, start_record};

/// Every run stores its stretch, so the text is cut to this many bytes.
const STRETCH_BYTES: usize = 4000;
const NAME_LENGTH: usize = 60;

/// The kinds that one record sums, each with its share of the steady time if the job waits for its GPU.
type Members<'a> = Vec<(&'a Kind, Option<&'a Share>)>;

pub fn records(timeline: &Timeline, steady: &Steady, run: &Record, flaw: Option<&str>) -> Vec<Record> {
    let flaw = flaw.or(timeline.is_empty().then_some(NO_LAUNCH));
    let labels = timeline.kinds.labels();
    let mut totals = Totals::default();
    let mut parts: BTreeMap<&str, Members<'_>> = BTreeMap::new();
    for (index, (kind, label)) in timeline.kinds.iter().zip(&labels).enumerate() {
        match &label.kernel {
            Some((name, geometry)) => totals.add_many(name, *geometry, kind.launches, kind.nanoseconds),
            None => totals.add_copies(label.part.clone(), kind.launches, kind.nanoseconds),
        }
        let share = steady.shares.get(index).filter(|_| steady.devices.contains(&timeline.device_of(index)));
        parts.entry(&label.part).or_default().push((kind, share));
    }

    let mut records = totals.records(run, flaw);
    let gpu = records.pop();
    for record in &mut records {
        if let Some(members) = record.text(field::PART).and_then(|part| parts.get(part)) {
            let bytes = members.iter().filter_map(|(kind, _)| kind.bytes).reduce(u64::saturating_add);
            set_known(record, field::BYTES, bytes);
            set_resources(record, members);
            set_steady_fields(record, members, &labels);
        }
    }
    if !timeline.is_empty() {
        let busy_ns: f64 = steady.shares.iter().map(|share| share.busy_ns).sum();
        let mut job = start_record(run, JOB_PART, flaw);
        set_job_fields(&mut job, steady, busy_ns, &timeline.facts);
        job.set_text(field::STRETCH, &stretch(timeline, steady, &labels));
        let mut busy = start_record(run, BUSY_PART, flaw);
        set_time(&mut busy, field::TIME_MS, busy_ns);
        busy.set_number(field::LAUNCHES, launches(steady));
        records.extend([job, busy]);
    }
    records.extend(gpu);
    for record in &mut records {
        record.fill_from(run);
        if let (Some(name), None) = (&timeline.facts.device_name, record.get(field::DEVICE_NAME)) {
            record.set_text(field::DEVICE_NAME, name);
        }
    }
    records
}

fn launches(steady: &Steady) -> u64 {
    steady.shares.iter().map(|share| share.launches).sum()
}

fn set_time(record: &mut Record, name: &str, nanoseconds: f64) {
    set_milliseconds(record, name, nanoseconds.round() as u64);
}

fn set_known(record: &mut Record, name: &str, number: Option<u64>) {
    if let Some(number) = number {
        record.set_number(name, number);
    }
}

/// Variants of a kernel can share a part. The one that is launched most in the steady time stands for them.
fn set_resources(record: &mut Record, members: &Members<'_>) {
    let most_used =
        members.iter().max_by_key(|(kind, share)| (share.map(|share| share.launches), kind.launches));
    let Some((kind, _)) = most_used else { return };
    set_known(record, field::REGISTERS, kind.resources.registers);
    set_known(record, field::SHARED_BYTES, kind.resources.shared_bytes);
    set_known(record, field::STACK_BYTES, kind.resources.stack_bytes);
    if let Some(code) = &kind.resources.code {
        record.set_text(field::CODE, code);
    }
}

fn set_steady_fields(record: &mut Record, members: &Members<'_>, labels: &[Label]) {
    let shares = || members.iter().filter_map(|&(_, share)| share);
    if shares().next().is_none() {
        return;
    }
    record.set_number(field::STEADY_LAUNCHES, shares().map(|share| share.launches).sum::<u64>());
    set_time(record, field::STEADY_MS, shares().map(|share| share.busy_ns).sum());
    set_time(record, field::IDLE_MS, shares().map(|share| share.idle_ns).sum());
    if let Some(part) = largest_part(shares().flat_map(|share| &share.idle_after), labels) {
        record.set_text(field::IDLE_AFTER, part);
    }
    set_time(record, field::OVERLAP_MS, shares().map(|share| share.overlap_ns).sum());
    if let Some(part) = largest_part(shares().flat_map(|share| &share.overlaps), labels) {
        record.set_text(field::OVERLAPS, part);
    }
}

/// The part whose kinds have the most of `times`, unless none has any.
fn largest_part<'a>(times: impl Iterator<Item = (&'a usize, &'a f64)>, labels: &[Label]) -> Option<&str> {
    let mut parts: BTreeMap<&str, u64> = BTreeMap::new();
    for (&kind, &time) in times {
        let sum = parts.entry(&labels[kind].part).or_default();
        *sum = sum.saturating_add(time.round() as u64);
    }
    parts.into_iter().filter(|&(_, time)| time > 0).max_by_key(|&(_, time)| time).map(|(part, _)| part)
}

fn set_job_fields(job: &mut Record, steady: &Steady, busy_ns: f64, facts: &Facts) {
    let idle_ns: f64 = steady.shares.iter().map(|share| share.idle_ns).sum();
    set_time(job, field::TIME_MS, busy_ns.round() + idle_ns.round());
    set_time(job, field::IDLE_MS, idle_ns);
    set_known(job, field::SYNCS, steady.waits);
    if let Some(bytes) = facts.peak_device_bytes {
        job.set_number(field::PEAK_DEVICE_MIB, (bytes as f64 / f64::from(1 << 20) * 1000.0).round() / 1000.0);
    }
    job.set_number(field::LAUNCHES, launches(steady));
    set_known(
        job,
        field::GRAPH_LAUNCHES,
        steady.shares.iter().filter_map(|share| share.graph_launches).reduce(|a, b| a + b),
    );
    set_known(job, field::MULTIPROCESSORS, facts.multiprocessors);
    for (name, text) in [(field::DRIVER, &facts.driver), (field::LIBRARIES, &facts.libraries)] {
        if let Some(text) = text {
            job.set_text(name, text);
        }
    }
}

fn stretch(timeline: &Timeline, steady: &Steady, labels: &[Label]) -> String {
    let names = steady.stretch.iter().map(|event| {
        let label = &labels[event.kind];
        label.kernel.as_ref().map_or(&label.part, |(name, _)| name).as_str()
    });
    let origin_ns = steady.stretch.first().map_or(0, |event| event.start_ns);
    let mut streams = IndexSet::new();
    let mut stretch = Stretch::default();
    for (event, name) in steady.stretch.iter().zip(short_names(names)) {
        let lane = timeline.lanes[event.lane];
        stretch.bars.push(Bar {
            lane: streams.insert_full((lane.track, lane.stream)).0,
            start_ns: event.start_ns - origin_ns,
            duration_ns: event.duration_ns(),
            name: name.chars().take(NAME_LENGTH).collect(),
        });
    }
    while stretch.text().len() > STRETCH_BYTES {
        stretch.bars.pop();
    }
    stretch.text()
}
