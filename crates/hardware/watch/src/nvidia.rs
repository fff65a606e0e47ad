//! NVIDIA's devices, through NVML. The library comes with the driver and is loaded on first use.

use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use nvml_wrapper::bitmasks::device::ThrottleReasons;
use nvml_wrapper::enum_wrappers::device::Clock;
use nvml_wrapper::enums::device::SampleValue;
use nvml_wrapper::error::NvmlError;
use nvml_wrapper::structs::device::FieldId;
use nvml_wrapper::{Device, Nvml};

use crate::sensor::{Attribution, HARDWARE, Sensor, SlowdownCounters, Snapshot, THERMAL, WORKING_PCT, Work};

/// The driver sums up each process's use of the device about this often.
const WORK_PERIOD: Duration = Duration::from_millis(200);
/// The fields that count time spent in a software thermal slowdown, a hardware one, and the power brake. The
/// numbers are CUDA 12's, which the wrapper translates for later drivers.
const SLOWDOWN_FIELDS: [(u32, &str); 3] = [(251, THERMAL), (252, THERMAL), (253, HARDWARE)];

fn library() -> Option<&'static Nvml> {
    static LIBRARY: OnceLock<Option<Nvml>> = OnceLock::new();
    LIBRARY.get_or_init(|| Nvml::init().ok()).as_ref()
}

pub struct Nvidia {
    device: Device<'static>,
    counters: SlowdownCounters,
    /// Work up to this time, in microseconds since 1970, has been reported.
    work_known_until: u64,
    attribution: Attribution,
}

impl Nvidia {
    /// Opens the device that an entry of `CUDA_VISIBLE_DEVICES` names: an index, a UUID or the start of one.
    pub fn open(token: &str) -> Option<Self> {
        let library = library()?;
        let all =
            || (0..library.device_count().unwrap_or(0)).filter_map(|at| library.device_by_index(at).ok());
        let device = match token.parse() {
            Ok(index) => {
                // CUDA puts the fastest card first, so among unlike cards its index need not be NVML's.
                let is_pci_order =
                    std::env::var("CUDA_DEVICE_ORDER").is_ok_and(|order| order == "PCI_BUS_ID");
                let device = library.device_by_index(index).ok()?;
                let is_alike = |other: Device<'_>| other.name().ok() == device.name().ok();
                if !is_pci_order && !all().all(is_alike) {
                    return None;
                }
                device
            }
            Err(_) => match library.device_by_uuid(token) {
                Ok(device) => device,
                Err(_) => all().find(|device| device.uuid().is_ok_and(|uuid| uuid.starts_with(token)))?,
            },
        };
        let counters = SlowdownCounters::default();
        Some(Self { device, counters, work_known_until: 0, attribution: Attribution::Doubtful })
    }

    fn slowdown(&mut self) -> Option<&'static str> {
        let samples = self.device.field_values_for(&SLOWDOWN_FIELDS.map(|(id, _)| FieldId(id)));
        let mut counters = Vec::new();
        for ((_, cause), sample) in SLOWDOWN_FIELDS.into_iter().zip(samples.unwrap_or_default()) {
            match sample.and_then(|sample| sample.value) {
                Ok(SampleValue::U64(count)) => counters.push((cause, Some(count))),
                _ => counters.push((cause, None)),
            }
        }
        let since_last = self.counters.update(&counters);
        let reasons = self.device.current_throttle_reasons().unwrap_or(ThrottleReasons::NONE);
        if reasons.intersects(ThrottleReasons::SW_THERMAL_SLOWDOWN | ThrottleReasons::HW_THERMAL_SLOWDOWN) {
            Some(THERMAL)
        } else if reasons.intersects(ThrottleReasons::HW_SLOWDOWN | ThrottleReasons::HW_POWER_BRAKE_SLOWDOWN)
        {
            Some(HARDWARE)
        } else {
            since_last
        }
    }
}

impl Sensor for Nvidia {
    fn attribution(&self) -> Attribution {
        self.attribution
    }

    fn work(&mut self) -> Option<Vec<Work>> {
        // The driver gives one mean for all the time asked for, which must not reach back to earlier jobs.
        let recently = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(WORK_PERIOD);
        let since = self.work_known_until.max(recently.as_micros() as u64);
        let samples = match self.device.process_utilization_stats(since) {
            Ok(samples) => samples,
            // The first means that nobody has worked. After the second, the next call brings the samples.
            Err(NvmlError::NotFound | NvmlError::InsufficientSize(_)) => Vec::new(),
            Err(_) => return None,
        };
        if samples.windows(2).any(|pair| pair[0].pid != pair[1].pid && pair[0].timestamp == pair[1].timestamp)
        {
            self.attribution = Attribution::Exact;
        }
        let mut work = Vec::new();
        for sample in samples {
            self.work_known_until = self.work_known_until.max(sample.timestamp);
            if (WORKING_PCT..=100).contains(&sample.sm_util) {
                let to = SystemTime::UNIX_EPOCH + Duration::from_micros(sample.timestamp);
                work.push(Work { pid: sample.pid, from: to - WORK_PERIOD, to });
            }
        }
        Some(work)
    }

    fn read(&mut self, wants_energy: bool) -> Snapshot {
        let millijoules = wants_energy.then(|| self.device.total_energy_consumption().ok()).flatten();
        Snapshot {
            clock_mhz: self.device.clock_info(Clock::SM).ok(),
            energy_j: millijoules.map(|millijoules| millijoules as f64 / 1e3),
            slowdown: self.slowdown(),
            busy_pct: self.device.utilization_rates().ok().map(|rates| rates.gpu),
            work: None,
        }
    }

    fn processes(&mut self) -> Option<Vec<u32>> {
        Some(self.device.running_compute_processes().ok()?.iter().map(|process| process.pid).collect())
    }

    fn device_file(&self) -> &'static str {
        "/dev/nvidiactl"
    }
}
