//! Tells a faulty device from jobs that would fail anywhere.
//!
//! A run of failures only makes a device suspect, since bad lines come in runs too. It is set aside once
//! the others go on succeeding, and jobs that it failed have succeeded there.

use std::time::{Duration, Instant};

/// Failures in a row that make a device suspect.
const STREAK: u32 = 3;
/// New jobs that must then succeed elsewhere, with no failure between.
const WITNESSES: u32 = 3;
/// Jobs of the streak that must succeed elsewhere.
const PROOFS: u32 = 2;
/// The longest that a device stands back for the others, which may be busy for hours.
pub const DEFERENCE: Duration = Duration::from_secs(5);

/// A failed attempt.
#[derive(Clone, Copy)]
pub struct Failure {
    device: usize,
    era: u64,
}

#[derive(Clone, Default)]
struct Device {
    /// As its last failure gave it.
    name: String,
    /// Changes whenever its past failures stop counting.
    era: u64,
    has_worked: bool,
    streak: u32,
    witnesses: u32,
    proofs: u32,
    /// A broken device fails at once, and would empty the queue before another had finished one job.
    rests_until: Option<Instant>,
    is_aside: bool,
}

pub struct Health(Vec<Device>);

impl Health {
    pub fn new(devices: usize) -> Self {
        Self(vec![Device::default(); devices])
    }

    pub fn began(&mut self, device: usize) {
        self.0[device].has_worked = true;
    }

    /// Clears the slate: the next worker in this place may be on any device.
    pub fn forget(&mut self, device: usize) {
        let own = &mut self.0[device];
        *own = Device { era: own.era + 1, is_aside: own.is_aside, ..Device::default() };
    }

    /// Notes a success after these `failures` of the same job, and says whether any device was suspect.
    pub fn succeeded(&mut self, device: usize, failures: &[Failure]) -> bool {
        let was_suspect = self.0[device].streak >= STREAK;
        self.forget(device);
        self.began(device);
        if self.0[device].is_aside {
            return false;
        }
        let mut has_suspects = was_suspect;
        for (index, other) in self.0.iter_mut().enumerate().filter(|(_, other)| !other.is_aside) {
            let has_failed_it =
                failures.iter().any(|failure| failure.device == index && failure.era == other.era);
            other.proofs += u32::from(has_failed_it);
            if other.streak >= STREAK {
                has_suspects = true;
                // A second attempt is no witness: some jobs fail their first on any device.
                if failures.is_empty() {
                    other.witnesses += 1;
                    other.rests_until = None;
                }
                other.is_aside = other.witnesses >= WITNESSES && other.proofs >= PROOFS;
                if other.is_aside {
                    cli::note!("{} is set aside: jobs keep failing on it that succeed on others", other.name);
                }
            }
        }
        has_suspects
    }

    pub fn failed(&mut self, device: usize, name: &str) -> Failure {
        // Two broken devices must not vouch for each other.
        if self.0[device].streak < STREAK {
            for other in &mut self.0 {
                (other.witnesses, other.rests_until) = (0, None);
            }
        }
        let has_alternative = self.has_alternative_to(device);
        let own = &mut self.0[device];
        own.name = name.into();
        own.streak += 1;
        own.rests_until = (own.streak >= STREAK && has_alternative).then(|| Instant::now() + DEFERENCE);
        Failure { device, era: own.era }
    }

    /// Whether another device is at work and has not failed its last job.
    pub fn has_alternative_to(&self, device: usize) -> bool {
        self.sound_besides(device).any(|other| other.has_worked)
    }

    /// The other devices that are not set aside and have not failed their last job, if they had one.
    fn sound_besides(&self, device: usize) -> impl Iterator<Item = &Device> {
        let others = self.0.iter().enumerate().filter(move |&(index, _)| index != device);
        others.map(|(_, other)| other).filter(|other| other.streak == 0 && !other.is_aside)
    }

    /// Whether all that is missing is to see this device's failed jobs succeed on another.
    pub fn wants_proof(&self, device: usize) -> bool {
        (self.0[device].is_aside || self.0[device].witnesses >= WITNESSES) && self.has_alternative_to(device)
    }

    /// Whether the device of this failure has been set aside; `None` while that may yet happen.
    pub fn blames(&self, failure: Failure) -> Option<bool> {
        let device = &self.0[failure.device];
        // One that has not begun counts too: a broken device may be the first to be granted.
        let could_convict = self.sound_besides(failure.device).next().is_some();
        let is_open = !device.is_aside && device.era == failure.era && could_convict;
        (!is_open).then_some(device.is_aside)
    }

    pub fn is_resting(&self, device: usize) -> bool {
        self.0[device].rests_until.is_some_and(|until| Instant::now() < until)
    }

    pub fn is_aside(&self, device: usize) -> bool {
        self.0[device].is_aside
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_broken_devices_are_both_set_aside_but_only_on_proof() {
        let mut health = Health::new(3);
        health.began(2);
        let failures: Vec<Failure> = (0..6).map(|turn| health.failed(turn % 2, "a")).collect();
        (0..9).for_each(|_| _ = health.succeeded(2, &[]));
        assert!(health.wants_proof(0) && health.wants_proof(1) && !health.is_aside(0));
        failures.iter().for_each(|&failure| _ = health.succeeded(2, &[failure]));
        assert_eq!([0, 1, 2].map(|device| health.is_aside(device)), [true, true, false]);
    }

    #[test]
    fn a_failure_stays_open_while_another_device_has_yet_to_begin() {
        for (devices, blame) in [(1, Some(false)), (2, None)] {
            let mut health = Health::new(devices);
            health.began(0);
            let failure = health.failed(0, "a");
            assert_eq!(health.blames(failure), blame);
        }
    }

    #[test]
    fn jobs_that_need_a_second_attempt_anywhere_blame_no_device() {
        let mut health = Health::new(2);
        for _ in 0..20 {
            let failure = health.failed(0, "a");
            health.succeeded(1, &[failure]);
        }
        assert!(!health.is_aside(0) && !health.wants_proof(0));
    }
}
