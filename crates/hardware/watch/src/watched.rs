//! One device, and what is remembered of it from watch to watch.
//!
//! A driver's account of which process worked cannot be taken at its word: while two processes were busy on an
//! H200, it gave all the work to the older one. So beside other processes the device is also looked at while
//! none of our work runs, when any work must be theirs.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use devices::Kind;

use crate::amd::Amd;
use crate::nvidia::Nvidia;
use crate::owners::{DeviceProcesses, Owners};
use crate::processes::{Own, Proc};
use crate::sensor::{Attribution, Sensor, WORKING_PCT, Work};
use crate::timeline::Moment;

/// The time between two snapshots. The devices' counters move about as often.
pub const PERIOD: Duration = Duration::from_millis(100);
/// After this long a device has reported on an interval that lies wholly in that time.
const WORK_LAG: Duration = Duration::from_millis(450);
/// A device's share of busy time may still show work that ended this long ago.
const BUSY_LAG: Duration = Duration::from_millis(1200);
/// Another process counts as idle when it has not worked for this long.
const QUIET: Duration = Duration::from_secs(5);

/// What a look is for.
#[derive(Clone, Copy)]
pub struct Interest {
    pub own: Own,
    /// The energy takes milliseconds to read, which is longer than all else.
    pub wants_energy: bool,
}

pub struct Watched {
    kind: Kind,
    name: String,
    /// The sensor is `None` until the first look, and `Some(None)` if the device cannot be read.
    sensor: Option<Option<Box<dyn Sensor>>>,
    owners: Owners,
    attribution: Attribution,
    /// The processes that were listed at the last look.
    processes: Option<DeviceProcesses>,
    /// Since when the same other processes have been there without working.
    quiet_since: Instant,
    /// Whether those processes have ever been seen to come or to work.
    are_others_active: bool,
    /// When our own work last ended.
    paused_since: Option<Instant>,
}

impl Watched {
    /// `name` is what the vendor's sensor is opened with.
    pub fn new(kind: Kind, name: &str) -> Self {
        Self {
            kind,
            name: name.into(),
            sensor: None,
            owners: Owners::default(),
            attribution: Attribution::Doubtful,
            processes: None,
            quiet_since: Instant::now(),
            are_others_active: false,
            paused_since: None,
        }
    }

    /// Lists the processes on the device, which is far quicker than a whole look. `None` means that it cannot be read.
    pub fn list_processes(&mut self, own: Own) -> Option<DeviceProcesses> {
        let sensor = self.sensor.get_or_insert_with(|| open(self.kind, &self.name)).as_mut()?;
        let machine = Proc { own, device_file: sensor.device_file() };
        let processes = self.owners.sort(|| sensor.processes().unwrap_or_default(), &machine);
        match &self.processes {
            _ if processes.foreign_count() == 0 => self.are_others_active = false,
            Some(before) if processes.has_new_foreign_since(before) => self.note_activity(),
            Some(_) => {}
            None => self.quiet_since = Instant::now(),
        }
        self.processes = Some(processes.clone());
        Some(processes)
    }

    pub fn look(&mut self, interest: Interest) -> Option<Moment> {
        let processes = self.list_processes(interest.own)?;
        let sensor = self.sensor.as_mut()?.as_mut()?;
        let (at, mut device) = (SystemTime::now(), sensor.read(interest.wants_energy));
        // Asking which process worked is slow, and needless while all of them are ours.
        if processes.foreign_count() > 0 {
            device.work = sensor.work();
            self.attribution = self.attribution.max(sensor.attribution());
        }
        for Work { pid, .. } in device.work.iter().flatten() {
            if processes.is_listed(*pid) && !processes.longest_running.contains(pid) {
                self.attribution = self.attribution.max(Attribution::OneAtATime);
            }
            let is_believed = self.attribution > Attribution::Doubtful || !processes.may_have_ours();
            if is_believed && processes.others.contains(pid) {
                self.note_activity();
            }
        }
        let is_work_believed = self.attribution > Attribution::Doubtful;
        Some(Moment { at, device, processes, is_work_believed, is_busy_without_us: false })
    }

    /// Looks at the device while none of our work runs. If it is busy and others are there, this goes on looking
    /// until our own work can no longer be the reason.
    pub fn look_while_paused(&mut self, interest: Interest) -> Vec<Moment> {
        let (since, began) = (Instant::now(), SystemTime::now());
        let mut moments: Vec<Moment> = Vec::new();
        let mut is_busy_without_us = false;
        while let Some(moment) = self.look(interest) {
            let is_busy = moment.processes.foreign_count() > 0 && moment.device.busy_pct >= Some(WORKING_PCT);
            let work = moment.device.work.clone();
            moments.push(moment);
            let is_explained = match self.attribution {
                Attribution::Doubtful => false,
                // The driver favours older processes, so a job that started later cannot hide another's work.
                Attribution::OneAtATime => matches!(interest.own, Own::Below(_)) && !self.are_others_active,
                Attribution::Exact => true,
            };
            if !is_busy || (is_explained && work.is_some()) {
                break;
            }
            is_busy_without_us = match &work {
                Some(work) => work.iter().any(|work| work.from > began),
                None => since.elapsed() > BUSY_LAG,
            };
            if is_busy_without_us || (work.is_some() && since.elapsed() > WORK_LAG) {
                break;
            }
            thread::sleep(PERIOD / 2);
        }
        if let (true, Some(last)) = (is_busy_without_us, moments.last_mut()) {
            last.is_busy_without_us = true;
            self.note_activity();
        }
        moments
    }

    /// Takes the last looks of a watch.
    pub fn look_at_end(&mut self, interest: Interest) -> Vec<Moment> {
        let ended = Instant::now();
        self.paused_since = Some(ended);
        let mut moments = self.look_while_paused(interest);
        if self.are_others_active || self.owners.needs_second_look() {
            // The report on the last part of the watch is still to come.
            thread::sleep((WORK_LAG / 2).saturating_sub(ended.elapsed()));
            moments.extend(self.look(interest));
        }
        moments
    }

    /// Whether nobody computes on the device, or `None` if it cannot tell.
    pub fn is_idle(&mut self) -> Option<bool> {
        self.list_processes(Own::Nobody)?;
        self.sensor.as_mut()?.as_mut()?.processes()?;
        let moment = self.look_while_paused(Interest { own: Own::Nobody, wants_energy: false }).pop()?;
        if moment.processes.foreign_count() > 0 {
            return Some(self.quiet_since.elapsed() > QUIET);
        }
        // A process in another container may be in no list.
        let may_be_ours = self.paused_since.is_some_and(|since| since.elapsed() < BUSY_LAG);
        Some(may_be_ours || moment.device.busy_pct < Some(WORKING_PCT))
    }

    /// Notes that a watch has ended without its last looks.
    pub fn note_pause(&mut self) {
        self.paused_since = Some(Instant::now());
    }

    fn note_activity(&mut self) {
        self.quiet_since = Instant::now();
        self.are_others_active = true;
    }
}

fn open(kind: Kind, name: &str) -> Option<Box<dyn Sensor>> {
    match kind {
        Kind::Cuda => Some(Box::new(Nvidia::open(name)?)),
        Kind::Rocm => Some(Box::new(Amd::open(Path::new("/"), name.parse().ok()?)?)),
        Kind::Ascend | Kind::Cpu => None,
    }
}
