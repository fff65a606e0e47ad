//! Reads devices on a thread of its own, so that a slow or hung driver never holds up the measurement.

use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use devices::{Device, Kind, Selection, ThisMachine};

use crate::amd::Amd;
use crate::nvidia::Nvidia;
use crate::owners::Owners;
use crate::processes::{Own, Proc};
use crate::sensor::{Sensor, WORKING_PCT};
use crate::timeline::{Moment, Timeline};

/// With this variable set to `off`, no device is watched.
pub const SWITCH_VARIABLE: &str = "GPUPIPE_WATCH";

/// The time between two snapshots. The devices' counters move about as often.
const PERIOD: Duration = Duration::from_millis(100);
/// The period grows by itself for each so many snapshots, so that a day takes about 40,000 of them.
const SNAPSHOTS_PER_STEP: usize = 1000;
/// A device reports a process's work at most this long after it was done.
const WORK_LAG: Duration = Duration::from_millis(250);
/// A device's share of busy time may still show work that ended this long ago.
const BUSY_LAG: Duration = Duration::from_millis(1200);
/// A driver that takes longer than this to answer is given up on.
const ANSWER_LIMIT: Duration = Duration::from_secs(5);

/// The devices of one job, ready to be watched. A clone shares what is known about them.
#[derive(Clone, Default)]
pub struct Monitor {
    devices: Vec<Arc<Mutex<Watched>>>,
}

/// A watch in progress. Dropping it ends it without waiting for anything.
pub struct Watch {
    started: SystemTime,
    /// The way to ask the thread for its last snapshot, and the way its moments come back.
    thread: Option<(Sender<()>, Receiver<Vec<Vec<Moment>>>)>,
}

impl Monitor {
    /// The monitor of `device`. The vendor's library is loaded by the first watch.
    pub fn of(device: &Device) -> Self {
        Self::named(device.kind, if device.kind == Kind::Cuda { &device.token } else { &device.place })
    }

    /// The monitor of the first device of `kind` that this process can see, which is the one it computes on.
    pub fn of_visible(kind: Kind) -> Self {
        match kind {
            // The mask is enough for NVML, and the vendor's listing takes long.
            Kind::Cuda => {
                let mask = std::env::var("CUDA_VISIBLE_DEVICES").unwrap_or_else(|_| "0".into());
                Self::named(kind, mask.split(',').next().unwrap_or_default().trim())
            }
            Kind::Rocm => match Selection::from(kind).resolve(&ThisMachine, false).as_deref() {
                Ok([first, ..]) => Self::of(first),
                _ => Self::default(),
            },
            Kind::Ascend | Kind::Cpu => Self::default(),
        }
    }

    /// One monitor for the devices of all these.
    pub fn of_all(monitors: impl IntoIterator<Item = Self>) -> Self {
        Self { devices: monitors.into_iter().flat_map(|monitor| monitor.devices).collect() }
    }

    fn named(kind: Kind, name: &str) -> Self {
        let is_off = std::env::var(SWITCH_VARIABLE).is_ok_and(|value| value == "off" || value == "0");
        if is_off || !kind.is_gpu() || name.is_empty() {
            return Self::default();
        }
        let watched = Watched {
            kind,
            name: name.into(),
            sensor: None,
            owners: Owners::default(),
            has_seen_others_work: false,
        };
        Self { devices: vec![Arc::new(Mutex::new(watched))] }
    }

    /// Whether it is known from the start that every reading will be empty.
    pub fn is_blind(&self) -> bool {
        self.devices.is_empty()
    }

    /// Starts to watch the work of `own`, none of which should be running yet.
    pub fn start(&self, own: Own) -> Watch {
        if self.is_blind() {
            return Watch { started: SystemTime::now(), thread: None };
        }
        let (finish, finishing) = mpsc::channel();
        let (answer, answered) = mpsc::channel();
        let (ready, is_ready) = mpsc::channel();
        let monitor = self.clone();
        let thread = thread::Builder::new().spawn(move || {
            let mut log = Log { moments: vec![Vec::new(); monitor.devices.len()], monitor, own };
            log.begin();
            let _ = ready.send(log.moments.iter().any(|moments| !moments.is_empty()));
            if log.follow(&finishing) {
                log.end();
                let _ = answer.send(log.moments);
            }
        });
        let is_watching = thread.is_ok() && is_ready.recv_timeout(ANSWER_LIMIT) == Ok(true);
        Watch { started: SystemTime::now(), thread: is_watching.then_some((finish, answered)) }
    }
}

impl Watch {
    /// Whether some device can be read.
    pub fn is_running(&self) -> bool {
        self.thread.is_some()
    }

    /// Takes a last snapshot, and returns all that was seen. Beside a process that has been seen at work, this
    /// waits a quarter of a second for the device's last report.
    pub fn finish(self) -> Timeline {
        let mut timeline = Timeline { started: self.started, ended: SystemTime::now(), devices: Vec::new() };
        if let Some((finish, answered)) = self.thread {
            let _ = finish.send(());
            timeline.devices = answered.recv_timeout(ANSWER_LIMIT).unwrap_or_default();
        }
        timeline
    }
}

/// One device, and what is remembered of it from watch to watch.
struct Watched {
    kind: Kind,
    name: String,
    /// This is `None` until the first look, and `Some(None)` if the device cannot be read.
    sensor: Option<Option<Box<dyn Sensor>>>,
    owners: Owners,
    has_seen_others_work: bool,
}

impl Watched {
    fn look(&mut self, own: Own) -> Option<Moment> {
        let sensor = self.sensor.get_or_insert_with(|| open(self.kind, &self.name)).as_mut()?;
        let processes = Proc { own, device_file: sensor.device_file() };
        let company = self.owners.sort(|| sensor.processes().unwrap_or_default(), &processes);
        let (at, device) = (SystemTime::now(), sensor.read());
        if company.strangers() == 0 {
            self.has_seen_others_work = false;
        } else if device.work.iter().flatten().any(|work| company.others.contains(&work.pid)) {
            self.has_seen_others_work = true;
        }
        Some(Moment { at, device, company, is_busy_without_us: false })
    }

    /// Like [`Watched::look`], while none of our work runs. If the device does not tell work by process and others
    /// are there, this waits to see whether it comes to rest.
    fn look_at_rest(&mut self, own: Own) -> Option<Moment> {
        let since = Instant::now();
        loop {
            let mut moment = self.look(own)?;
            let is_busy = moment.device.busy_pct >= Some(WORKING_PCT);
            if moment.device.work.is_some() || moment.company.strangers() == 0 || !is_busy {
                return Some(moment);
            }
            if since.elapsed() > BUSY_LAG {
                moment.is_busy_without_us = true;
                return Some(moment);
            }
            thread::sleep(PERIOD);
        }
    }
}

fn open(kind: Kind, name: &str) -> Option<Box<dyn Sensor>> {
    match kind {
        Kind::Cuda => Some(Box::new(Nvidia::open(name)?)),
        Kind::Rocm => Some(Box::new(Amd::open(Path::new("/"), name.parse().ok()?)?)),
        Kind::Ascend | Kind::Cpu => None,
    }
}

/// The watching thread's side of a watch.
struct Log {
    monitor: Monitor,
    own: Own,
    moments: Vec<Vec<Moment>>,
}

impl Log {
    fn add(&mut self, mut look: impl FnMut(&mut Watched, Own) -> Option<Moment>) {
        for (device, moments) in self.monitor.devices.iter().zip(&mut self.moments) {
            moments.extend(look(&mut device.lock().unwrap_or_else(PoisonError::into_inner), self.own));
        }
    }

    fn begin(&mut self) {
        self.add(Watched::look_at_rest);
    }

    /// Takes snapshots until the watch ends, and returns whether anybody wants them.
    fn follow(&mut self, finishing: &Receiver<()>) -> bool {
        loop {
            let steps = self.moments.iter().map(Vec::len).max().unwrap_or(0) / SNAPSHOTS_PER_STEP;
            match finishing.recv_timeout(PERIOD * (1 + steps as u32)) {
                Ok(()) => return true,
                Err(RecvTimeoutError::Disconnected) => return false,
                Err(RecvTimeoutError::Timeout) => self.add(Watched::look),
            }
        }
    }

    fn end(&mut self) {
        let mut is_more_to_come = false;
        self.add(|device, own| {
            let moment = device.look_at_rest(own);
            is_more_to_come |= device.has_seen_others_work || device.owners.needs_second_look();
            moment
        });
        if is_more_to_come {
            thread::sleep(WORK_LAG);
            self.add(Watched::look);
        }
    }
}
