//! Turns the snapshots of a watch into a reading for any interval.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use crate::owners::DeviceProcesses;
use crate::reading::Reading;
use crate::sensor::{Snapshot, WORKING_PCT, Work};

/// Energy counters move about ten times a second, so the energy of a shorter interval would be a guess.
pub const SHORTEST_FOR_ENERGY: Duration = Duration::from_millis(200);

/// Work that is seen just before or after a watch is taken to reach this far into it.
const REACH: Duration = Duration::from_secs(2);
/// A process may have been on the device for this long before or after the moments that list it.
const MARGIN: Duration = Duration::from_millis(150);

/// One look at one device.
#[derive(Clone, Debug)]
pub struct Moment {
    pub at: SystemTime,
    pub device: Snapshot,
    pub processes: DeviceProcesses,
    /// Whether the device has shown by now that it can tell our work from another's.
    pub is_work_believed: bool,
    /// Whether the device was busy although none of our work had run for a while.
    pub is_busy_without_us: bool,
}

/// All that a [`Watch`](crate::Watch) saw.
#[derive(Clone, Debug)]
pub struct Timeline {
    pub(crate) started: SystemTime,
    pub(crate) ended: SystemTime,
    /// Each device's moments, in order.
    pub(crate) devices: Vec<Vec<Moment>>,
}

impl Timeline {
    /// The reading from the start of the watch to its end.
    pub fn whole(&self) -> Reading {
        self.between(self.started, self.ended)
    }

    /// The reading for the interval that begins at `start`, or `None` if that lies outside the watch.
    pub fn during(&self, start: SystemTime, length: Duration) -> Option<Reading> {
        let end = start.checked_add(length)?;
        (start <= self.ended && end >= self.started).then(|| self.between(start, end))
    }

    fn between(&self, start: SystemTime, end: SystemTime) -> Reading {
        let readings: Vec<Reading> = self.devices.iter().map(|moments| read(moments, start, end)).collect();
        Reading::of_several(&readings)
    }
}

fn read(moments: &[Moment], start: SystemTime, end: SystemTime) -> Reading {
    // The moments of the interval, with the last one before it and the first one after it.
    let first = moments.partition_point(|moment| moment.at <= start).saturating_sub(1);
    let after = (moments.partition_point(|moment| moment.at < end) + 1).min(moments.len());
    let around = &moments[first..after.max(first)];
    // The first snapshot's slowdown is of the time before it.
    let slowdown =
        around.iter().skip(usize::from(around.len() > 1)).find_map(|moment| moment.device.slowdown);
    let is_long = end.duration_since(start).is_ok_and(|length| length >= SHORTEST_FOR_ENERGY);
    let energy_j = match (energy_at(around, start), energy_at(around, end)) {
        (Some(before), Some(after)) if is_long && after > before => Some(after - before),
        _ => None,
    };
    let foreign = foreign_activity(around, moments, start, end);
    Reading { sm_clock_mhz: clock(around), energy_j, disturbed: foreign.or(slowdown.map(String::from)) }
}

/// The median clock while the device was busy, or else of all the time. An idle device lowers its clock.
fn clock(moments: &[Moment]) -> Option<u32> {
    let is_busy = |moment: &Moment| moment.device.busy_pct >= Some(WORKING_PCT);
    let was_ever_busy = moments.iter().any(is_busy);
    let counted = moments.iter().filter(|moment| is_busy(moment) || !was_ever_busy);
    let mut clocks: Vec<u32> = counted.filter_map(|moment| moment.device.clock_mhz).collect();
    clocks.sort_unstable();
    clocks.get(clocks.len() / 2).copied()
}

/// The energy counter at `time`, on the line between the snapshots on either side.
fn energy_at(moments: &[Moment], time: SystemTime) -> Option<f64> {
    let next = moments.partition_point(|moment| moment.at < time);
    let before = moments.get(next.saturating_sub(1))?;
    let after = moments.get(next).unwrap_or(before);
    let seconds_to = |time: SystemTime| time.duration_since(before.at).unwrap_or_default().as_secs_f64();
    let share = if after.at > before.at { seconds_to(time) / seconds_to(after.at) } else { 0.0 };
    Some(before.device.energy_j? * (1.0 - share) + after.device.energy_j? * share)
}

/// Describes another process's activity in the interval. Work is reported late, so `all` moments count.
fn foreign_activity(around: &[Moment], all: &[Moment], start: SystemTime, end: SystemTime) -> Option<String> {
    let used = |pid: Option<&u32>| match pid {
        Some(pid) => Some(format!("another process ({pid}) used the device")),
        None => Some("another process used the device".into()),
    };
    let working = working(all, start, end);
    let was_there = |pid: u32| around.iter().any(|moment| moment.processes.is_listed(pid));
    let is_other = |pid: &u32| all.iter().any(|moment| moment.processes.others.contains(pid));
    if let Some(pid) = working.iter().find(|pid| was_there(**pid) && is_other(pid)) {
        return used(Some(pid));
    }
    for Moment { processes, .. } in around {
        let working_unknown = processes.unknown.iter().filter(|pid| working.contains(pid)).count();
        if processes.foreign_among_unknown() > 0 && working_unknown > processes.unlisted.measured {
            return used(None);
        }
    }
    // Another process that was busy at both ends of the watch is taken to have been so throughout.
    let busy: Vec<&Moment> = all.iter().filter(|moment| moment.is_busy_without_us).collect();
    if busy.len() > 1 || busy.iter().any(|moment| moment.at + REACH >= start && moment.at <= end + REACH) {
        return used(busy[0].processes.others.first().filter(|_| busy[0].processes.foreign_count() == 1));
    }
    // Making or ending a context takes the device too, and a short visit can end before its work is reported.
    for pair in around.windows(2) {
        let (before, after) = (&pair[0].processes, &pair[1].processes);
        if after.has_new_foreign_since(before) || before.others.iter().any(|pid| !after.others.contains(pid))
        {
            return Some("another process came to the device or left it".into());
        }
    }
    None
}

/// The processes that worked in the interval, as far as the device can be believed.
fn working(moments: &[Moment], start: SystemTime, end: SystemTime) -> BTreeSet<u32> {
    let is_believed = moments.last().is_some_and(|moment| moment.is_work_believed);
    let could_be_ours = |work: &Work| {
        let first = moments.partition_point(|moment| moment.at + MARGIN < work.from);
        let mut meanwhile = moments[first..].iter().take_while(|moment| moment.at <= work.to + MARGIN);
        meanwhile.any(|moment| moment.processes.may_have_ours())
    };
    let reported = moments.iter().flat_map(|moment| moment.device.work.iter().flatten());
    let within = reported.filter(|work| work.from <= end && work.to >= start);
    within.filter(|work| is_believed || !could_be_ours(work)).map(|work| work.pid).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::processes::Unlisted;
    use crate::sensor::THERMAL;

    fn at(tenths: u64) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_millis(100 * tenths)
    }

    /// The readings of the first and the third second, on a device that draws 100 W and that `change` alters.
    fn readings(change: impl Fn(u64, &mut Moment)) -> [Reading; 2] {
        let mut moments = Vec::new();
        for tenth in 0..=30 {
            let device = Snapshot { energy_j: Some(10.0 * tenth as f64), ..Snapshot::default() };
            let mut moment = Moment {
                at: at(tenth),
                device,
                processes: DeviceProcesses::default(),
                is_work_believed: true,
                is_busy_without_us: false,
            };
            change(tenth, &mut moment);
            moments.push(moment);
        }
        let timeline = Timeline { started: at(0), ended: at(30), devices: vec![moments] };
        assert_eq!(timeline.during(at(31), Duration::ZERO), None);
        [0, 20].map(|start| timeline.during(at(start), Duration::from_secs(1)).unwrap())
    }

    fn marks(change: impl Fn(u64, &mut Moment)) -> [bool; 2] {
        readings(change).map(|reading| reading.disturbed.is_some())
    }

    fn work(pids: &[u32], tenth: u64) -> Option<Vec<Work>> {
        Some(pids.iter().map(|&pid| Work { pid, from: at(tenth), to: at(tenth + 2) }).collect())
    }

    #[test]
    fn the_clock_is_that_of_the_busy_time_and_the_energy_that_of_the_interval() {
        let [first, _] = readings(|tenth, moment| {
            let is_busy = tenth > 7;
            moment.device.busy_pct = Some(if is_busy { 90 } else { 0 });
            moment.device.clock_mhz = Some(if is_busy { 1980 } else { 345 });
        });
        assert_eq!(first, Reading { sm_clock_mhz: Some(1980), energy_j: Some(100.0), disturbed: None });
    }

    #[test]
    fn a_resident_disturbs_only_when_it_works_however_late_that_is_reported() {
        let resident = |tenth, moment: &mut Moment| {
            moment.processes.others = vec![7];
            moment.device.work = if tenth == 22 { work(&[7], 5) } else { work(&[8], tenth) };
        };
        assert_eq!(marks(resident), [true, false]);
    }

    #[test]
    fn a_device_that_may_give_our_work_to_a_resident_is_believed_only_while_we_are_away() {
        let resident = |tenth, moment: &mut Moment| {
            moment.is_work_believed = false;
            moment.processes.others = vec![7];
            moment.processes.ours.extend((tenth < 20).then_some(8));
            moment.device.work = work(&[7], tenth).filter(|_| tenth == 5 || tenth == 25);
        };
        assert_eq!(marks(resident), [false, true]);
    }

    #[test]
    fn a_visit_or_a_slowdown_marks_its_own_interval() {
        assert_eq!(
            marks(|tenth, moment| moment.processes.others.extend((tenth == 25).then_some(7))),
            [false, true]
        );
        assert_eq!(
            marks(|tenth, moment| moment.device.slowdown = (tenth == 4).then_some(THERMAL)),
            [true, false]
        );
    }

    #[test]
    fn among_unknown_ids_more_must_work_than_are_measured() {
        let crowd = |tenth, moment: &mut Moment| {
            moment.processes.unknown = vec![7, 8, 9];
            moment.processes.unlisted = Unlisted { all: 2, measured: 1 };
            moment.device.work = if tenth == 25 { work(&[7, 9], tenth) } else { work(&[7], tenth) };
        };
        assert_eq!(marks(crowd), [false, true]);
    }
}
