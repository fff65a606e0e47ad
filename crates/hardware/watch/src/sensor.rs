//! What every vendor's device is asked.

use std::time::SystemTime;

/// A process that uses less of the device than this is idle. A desktop at rest takes a percent or two.
pub const WORKING_PCT: u32 = 3;

pub const THERMAL: &str = "thermal slowdown";
pub const HARDWARE: &str = "hardware slowdown";

/// One device's source of readings.
pub trait Sensor: Send {
    /// Everything but [`Snapshot::work`]. The energy may be left out unless it is wanted.
    fn read(&mut self, wants_energy: bool) -> Snapshot;
    /// The work that has become known since the last call, or `None` if the device does not tell by process.
    fn work(&mut self) -> Option<Vec<Work>>;
    /// What its answers so far show about [`Sensor::work`].
    fn attribution(&self) -> Attribution;
    /// The processes that have a context on the device. In a container these may be the host's ids.
    fn processes(&mut self) -> Option<Vec<u32>>;
    /// The file in `/dev` that every process with a context has open.
    fn device_file(&self) -> &'static str;
}

/// How far a device can be believed about whose work it did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Attribution {
    /// For all we know, the driver gives any work to the process that has run longest.
    Doubtful,
    /// The driver names a process that worked, which may hide another.
    OneAtATime,
    /// The driver reports on each process.
    Exact,
}

/// A device at one moment.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub clock_mhz: Option<u32>,
    /// A counter that only grows.
    pub energy_j: Option<f64>,
    /// What slows the device down now, or has since the last snapshot. The power cap does not count.
    pub slowdown: Option<&'static str>,
    /// The share of the recent past in which any process was running a kernel.
    pub busy_pct: Option<u32>,
    /// See [`Sensor::work`]. It is asked only beside other processes.
    pub work: Option<Vec<Work>>,
}

/// A process ran kernels at some time in this interval.
#[derive(Clone, Copy, Debug)]
pub struct Work {
    pub pid: u32,
    pub from: SystemTime,
    pub to: SystemTime,
}

/// Counters of the time that a device was slowed down, which also show what fell between two snapshots.
#[derive(Default)]
pub struct SlowdownCounters(Vec<Option<u64>>);

impl SlowdownCounters {
    /// Keeps `counters`, and returns the cause of the first that has grown since the last call.
    pub fn update(&mut self, counters: &[(&'static str, Option<u64>)]) -> Option<&'static str> {
        let before = std::mem::replace(&mut self.0, counters.iter().map(|(_, count)| *count).collect());
        for (&(cause, count), earlier) in counters.iter().zip(before) {
            if earlier.is_some() && count > earlier {
                return Some(cause);
            }
        }
        None
    }
}
