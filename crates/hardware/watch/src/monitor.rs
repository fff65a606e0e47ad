//! Reads devices on a thread of its own, so that a slow or hung driver never holds up the measurement.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use devices::{Device, Kind, Selection, ThisMachine};

use crate::processes::Own;
use crate::timeline::{Moment, SHORTEST_FOR_ENERGY, Timeline};
use crate::watched::{Interest, PERIOD, Watched};

/// With this variable set to `off`, no device is watched.
const SWITCH_VARIABLE: &str = "GPUPIPE_WATCH";

/// The period grows by itself for each so many snapshots, so that a day takes about 40,000 of them.
const SNAPSHOTS_PER_STEP: usize = 1000;
/// A driver that takes longer than this to answer is given up on.
const ANSWER_LIMIT: Duration = Duration::from_secs(5);

type MomentsByDevice = Vec<Vec<Moment>>;

/// The devices of one job, ready to be watched. A clone shares what is known about them.
#[derive(Clone, Default)]
pub struct Monitor {
    devices: Vec<Arc<Mutex<Watched>>>,
    skips_energy: bool,
}

/// A watch in progress. Dropping it ends it without waiting for anything.
pub struct Watch {
    started: SystemTime,
    /// The way to ask the thread for its last snapshot, and the way its moments come back.
    thread: Option<(Sender<()>, Receiver<MomentsByDevice>)>,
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
        Self {
            devices: monitors.into_iter().flat_map(|monitor| monitor.devices).collect(),
            skips_energy: false,
        }
    }

    /// Does without the energy. That counts where watches are many and short.
    pub fn without_energy(self) -> Self {
        Self { skips_energy: true, ..self }
    }

    fn named(kind: Kind, name: &str) -> Self {
        let is_off = std::env::var(SWITCH_VARIABLE).is_ok_and(|value| value == "off" || value == "0");
        if is_off || !kind.is_gpu() || name.is_empty() {
            return Self::default();
        }
        Self { devices: vec![Arc::new(Mutex::new(Watched::new(kind, name)))], skips_energy: false }
    }

    /// Whether nobody computes on these devices, or `None` if one of them cannot tell. Ask this while no work of
    /// ours runs, and again and again: a process with a context counts until it has been quiet for five seconds.
    pub fn is_idle(&self) -> Option<bool> {
        if self.is_blind() {
            return None;
        }
        let answers: Option<Vec<bool>> = self.devices.iter().map(|device| locked(device).is_idle()).collect();
        Some(answers?.into_iter().all(|is_idle| is_idle))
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
            let (interest, began) = (Interest { own, wants_energy: !monitor.skips_energy }, Instant::now());
            let mut log = Log { moments: vec![Vec::new(); monitor.devices.len()], monitor, interest };
            log.begin(&ready);
            if log.follow(&finishing) {
                log.interest.wants_energy &= began.elapsed() >= SHORTEST_FOR_ENERGY;
                log.add(Watched::look_at_end);
                let _ = answer.send(log.moments);
            } else {
                for device in &log.monitor.devices {
                    locked(device).note_pause();
                }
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

    /// Takes a last snapshot, and returns all that was seen. Beside other processes this can take half a second,
    /// to see whether the device comes to rest.
    pub fn finish(self) -> Timeline {
        let mut timeline = Timeline { started: self.started, ended: SystemTime::now(), devices: Vec::new() };
        if let Some((finish, answered)) = self.thread {
            let _ = finish.send(());
            timeline.devices = answered.recv_timeout(ANSWER_LIMIT).unwrap_or_default();
        }
        timeline
    }
}

fn locked(device: &Mutex<Watched>) -> MutexGuard<'_, Watched> {
    device.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The watching thread's side of a watch.
struct Log {
    monitor: Monitor,
    interest: Interest,
    moments: MomentsByDevice,
}

impl Log {
    fn add<T: IntoIterator<Item = Moment>>(&mut self, look: fn(&mut Watched, Interest) -> T) {
        for (device, moments) in self.monitor.devices.iter().zip(&mut self.moments) {
            moments.extend(look(&mut locked(device), self.interest));
        }
    }

    /// Takes the first snapshots, and tells `ready` whether a device can be read as soon as the work may begin.
    fn begin(&mut self, ready: &Sender<bool>) {
        let listings: Vec<_> = self
            .monitor
            .devices
            .iter()
            .filter_map(|device| locked(device).list_processes(self.interest.own))
            .collect();
        if listings.iter().any(|processes| processes.foreign_count() > 0) {
            self.add(Watched::look_while_paused);
            let _ = ready.send(true);
        } else {
            let _ = ready.send(!listings.is_empty());
            self.add(Watched::look);
        }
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
}
