//! Turns the snapshots of a watch into a reading for any interval.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use crate::owners::Company;
use crate::reading::Reading;
use crate::sensor::{Snapshot, WORKING_PCT};

/// Energy counters move about ten times a second, so the energy of a shorter interval would be a guess.
const SHORTEST_FOR_ENERGY: Duration = Duration::from_millis(200);

/// One look at one device.
#[derive(Clone, Debug)]
pub struct Moment {
    pub at: SystemTime,
    pub device: Snapshot,
    pub company: Company,
    /// Whether the device is known to be busy with others' work, although it does not tell work by process.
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
    let neighbour = neighbour(around, &moments[first..], start, end);
    Reading { sm_clock_mhz: clock(around), energy_j, disturbed: neighbour.or(slowdown.map(String::from)) }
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

/// Describes another process's activity in the interval. Work is reported late, so all `later` moments count.
fn neighbour(around: &[Moment], later: &[Moment], start: SystemTime, end: SystemTime) -> Option<String> {
    let reported = later.iter().flat_map(|moment| moment.device.work.iter().flatten());
    let working: BTreeSet<u32> =
        reported.filter(|work| work.from <= end && work.to >= start).map(|work| work.pid).collect();
    let is_listed = |pid: &u32| {
        around
            .iter()
            .any(|moment| moment.company.others.contains(pid) || moment.company.unknown.contains(pid))
    };
    let is_other = |pid: &u32| later.iter().any(|moment| moment.company.others.contains(pid));
    if let Some(pid) = working.iter().find(|pid| is_listed(pid) && is_other(pid)) {
        return Some(format!("another process ({pid}) used the device"));
    }
    for Moment { company, is_busy_without_us, .. } in around {
        let working_unknown = company.unknown.iter().filter(|pid| working.contains(pid)).count();
        if *is_busy_without_us || (company.surplus() > 0 && working_unknown > company.unlisted.measured) {
            return Some("another process used the device".into());
        }
    }
    // Making or ending a context takes the device too, and a short visit can end before its work is reported.
    for pair in around.windows(2) {
        let (before, after) = (&pair[0].company, &pair[1].company);
        let has_come =
            after.others.iter().any(|pid| !before.others.contains(pid) && !before.unknown.contains(pid));
        let has_gone = before.others.iter().any(|pid| !after.others.contains(pid));
        let are_more = after.unknown.len() > before.unknown.len() && after.surplus() > before.surplus();
        if has_come || has_gone || are_more {
            return Some("another process came to the device or left it".into());
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::processes::Unlisted;
    use crate::sensor::{THERMAL, Work};

    fn at(tenths: u64) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_millis(100 * tenths)
    }

    /// The readings of the first and the third second, on a device that draws 100 W and that `change` alters.
    fn readings(change: impl Fn(u64, &mut Moment)) -> [Reading; 2] {
        let mut moments = Vec::new();
        for tenth in 0..=30 {
            let device = Snapshot { energy_j: Some(10.0 * tenth as f64), ..Snapshot::default() };
            let mut moment =
                Moment { at: at(tenth), device, company: Company::default(), is_busy_without_us: false };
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
            moment.company.others = vec![7];
            moment.device.work = if tenth == 22 { work(&[7], 5) } else { work(&[8], tenth) };
        };
        assert_eq!(marks(resident), [true, false]);
    }

    #[test]
    fn a_visit_or_a_slowdown_marks_its_own_interval() {
        assert_eq!(
            marks(|tenth, moment| moment.company.others.extend((tenth == 25).then_some(7))),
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
            moment.company.unknown = vec![7, 8, 9];
            moment.company.unlisted = Unlisted { all: 2, measured: 1 };
            moment.device.work = if tenth == 25 { work(&[7, 9], tenth) } else { work(&[7], tenth) };
        };
        assert_eq!(marks(crowd), [false, true]);
    }
}
