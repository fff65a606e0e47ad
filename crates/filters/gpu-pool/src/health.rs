//! Tells a faulty device from jobs that would fail anywhere.
//!
//! A run of failures only makes a device suspect, since bad lines come in runs too. It is set aside once the
//! other devices go on succeeding, and jobs that it failed have succeeded there. This module reads no clock:
//! callers pass the time in.

use std::time::{Duration, Instant};

/// A device is suspect after this many failures in a row.
const FAILURES_IN_A_ROW: u32 = 3;
/// This many new jobs must then succeed on other devices, with no failure between them.
const SUCCESSES_ELSEWHERE: u32 = 3;
/// This many of the jobs that the suspect device failed must succeed on another device.
const CROSS_CHECKS: u32 = 2;
/// A device leaves jobs to the others for at most this long, because those may be busy for hours.
pub const BACK_OFF: Duration = Duration::from_secs(5);

/// A failed attempt at a job.
#[derive(Clone, Copy)]
pub struct Failure {
    device: usize,
    generation: u64,
}

/// What a failure is put down to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The device has been set aside, so the job should run again.
    Device,
    /// The device has recovered, or no other device can be compared with it.
    Job,
    /// The device may yet be set aside.
    Undecided,
}

#[derive(Clone, Default)]
struct Device {
    /// The name under which the device last failed a job.
    name: String,
    /// The generation goes up whenever the device's past failures stop counting.
    generation: u64,
    has_begun: bool,
    failures_in_a_row: u32,
    successes_elsewhere: u32,
    cross_checks: u32,
    /// A broken device fails at once. Without a pause it would empty the queue before another had finished a job.
    backs_off_until: Option<Instant>,
    is_set_aside: bool,
}

impl Device {
    fn is_suspect(&self) -> bool {
        self.failures_in_a_row >= FAILURES_IN_A_ROW && !self.is_set_aside
    }

    /// Whether the device is in use and did not fail its last job, if it had one.
    fn is_sound(&self) -> bool {
        self.failures_in_a_row == 0 && !self.is_set_aside
    }
}

/// The recent record of each device, by its index in the pool.
pub struct Health {
    devices: Vec<Device>,
}

impl Health {
    pub fn new(devices: usize) -> Self {
        Self { devices: vec![Device::default(); devices] }
    }

    pub fn note_start(&mut self, device: usize) {
        self.devices[device].has_begun = true;
    }

    /// Forgets the failures of `device`. A device that is set aside stays so.
    pub fn reset(&mut self, device: usize) {
        let own = &mut self.devices[device];
        *own = Device { generation: own.generation + 1, is_set_aside: own.is_set_aside, ..Device::default() };
    }

    /// Notes that a job succeeded on `device` after these `earlier` failures, and returns the names of the
    /// devices that this sets aside.
    pub fn note_success(&mut self, device: usize, earlier: &[Failure]) -> Vec<String> {
        self.reset(device);
        self.note_start(device);
        let mut set_aside = Vec::new();
        if self.is_set_aside(device) {
            return set_aside;
        }
        for (index, other) in self.devices.iter_mut().enumerate() {
            if earlier.iter().any(|failure| failure.device == index && failure.generation == other.generation)
            {
                other.cross_checks += 1;
            }
            if !other.is_suspect() {
                continue;
            }
            // Only a first attempt counts, because some jobs fail their first attempt on any device.
            if earlier.is_empty() {
                other.successes_elsewhere += 1;
                other.backs_off_until = None;
            }
            if other.successes_elsewhere >= SUCCESSES_ELSEWHERE && other.cross_checks >= CROSS_CHECKS {
                other.is_set_aside = true;
                set_aside.push(other.name.clone());
            }
        }
        set_aside
    }

    /// Notes that a job failed on `device`, which messages call `name`.
    pub fn note_failure(&mut self, device: usize, name: &str, now: Instant) -> Failure {
        // A failure on a device that was working suggests bad jobs, so the count starts again for all. A suspect
        // device does not restart it, or two broken devices would keep each other in the pool.
        if self.devices[device].failures_in_a_row < FAILURES_IN_A_ROW {
            for other in &mut self.devices {
                other.successes_elsewhere = 0;
                other.backs_off_until = None;
            }
        }
        let has_alternative = self.has_alternative_to(device);
        let own = &mut self.devices[device];
        own.name = name.into();
        own.failures_in_a_row += 1;
        own.backs_off_until = if own.is_suspect() && has_alternative { Some(now + BACK_OFF) } else { None };
        Failure { device, generation: own.generation }
    }

    /// Whether another device is at work and did not fail its last job.
    pub fn has_alternative_to(&self, device: usize) -> bool {
        self.others(device).any(|other| other.is_sound() && other.has_begun)
    }

    /// Whether a job that `device` has failed should run on another device, to show which of the two is at fault.
    pub fn needs_cross_check(&self, device: usize) -> bool {
        let own = &self.devices[device];
        (own.is_set_aside || own.successes_elsewhere >= SUCCESSES_ELSEWHERE)
            && self.has_alternative_to(device)
    }

    pub fn cause_of(&self, failure: Failure) -> Cause {
        let device = &self.devices[failure.device];
        let has_recovered = device.generation != failure.generation;
        // A device that has not begun counts too, because a broken device may be the first to be granted.
        let can_compare = self.others(failure.device).any(Device::is_sound);
        if device.is_set_aside {
            Cause::Device
        } else if has_recovered || !can_compare {
            Cause::Job
        } else {
            Cause::Undecided
        }
    }

    pub fn has_suspects(&self) -> bool {
        self.devices.iter().any(Device::is_suspect)
    }

    /// Whether `device` must leave the waiting jobs to the others.
    pub fn is_backing_off(&self, device: usize, now: Instant) -> bool {
        let own = &self.devices[device];
        let Some(until) = own.backs_off_until else { return false };
        // Once its failed jobs have succeeded elsewhere, it waits without a limit. Otherwise its retries would keep
        // slow devices from ever finishing a new job, and it would never be set aside.
        now < until || (own.cross_checks >= CROSS_CHECKS && self.has_alternative_to(device))
    }

    pub fn is_set_aside(&self, device: usize) -> bool {
        self.devices[device].is_set_aside
    }

    fn others(&self, device: usize) -> impl Iterator<Item = &Device> {
        self.devices[..device].iter().chain(&self.devices[device + 1..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_broken_devices_are_both_set_aside_but_only_after_cross_checks() {
        let (mut health, now) = (Health::new(3), Instant::now());
        health.note_start(2);
        let mut failures = Vec::new();
        for _ in 0..FAILURES_IN_A_ROW {
            failures.push(health.note_failure(0, "first", now));
            failures.push(health.note_failure(1, "second", now));
        }
        for _ in 0..9 {
            assert!(health.note_success(2, &[]).is_empty());
        }
        assert!(health.needs_cross_check(0) && health.needs_cross_check(1));

        let mut set_aside = Vec::new();
        for failure in failures {
            set_aside.extend(health.note_success(2, &[failure]));
        }
        assert_eq!(set_aside, ["first", "second"]);
        assert_eq!([0, 1, 2].map(|device| health.is_set_aside(device)), [true, true, false]);
    }

    #[test]
    fn a_failure_is_undecided_while_another_device_has_yet_to_begin() {
        for (devices, cause) in [(1, Cause::Job), (2, Cause::Undecided)] {
            let mut health = Health::new(devices);
            health.note_start(0);
            let failure = health.note_failure(0, "a", Instant::now());
            assert_eq!(health.cause_of(failure), cause);
        }
    }

    #[test]
    fn jobs_that_need_a_second_attempt_anywhere_set_no_device_aside() {
        let mut health = Health::new(2);
        for _ in 0..20 {
            let failure = health.note_failure(0, "a", Instant::now());
            health.note_success(1, &[failure]);
        }
        assert!(!health.is_set_aside(0) && !health.needs_cross_check(0));
    }

    #[test]
    fn a_suspect_device_backs_off_until_the_time_is_up_or_another_finishes_a_new_job() {
        let (mut health, start) = (Health::new(2), Instant::now());
        health.note_start(1);
        for _ in 0..FAILURES_IN_A_ROW {
            assert!(!health.is_backing_off(0, start));
            health.note_failure(0, "a", start);
        }
        assert!(health.is_backing_off(0, start + BACK_OFF - Duration::from_millis(1)));
        assert!(!health.is_backing_off(0, start + BACK_OFF));

        health.note_success(1, &[]);
        assert!(!health.is_backing_off(0, start));
    }
}
