//! Decides which job a device gets next, and whether a failed job runs again.
//!
//! The scheduler has no threads and reads no clock. `queue` shares it among the lanes and passes the time in,
//! and its tests pass in a simulated time.

#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use crate::backlog::Backlog;
use crate::health::{BACK_OFF, Cause, Health};
use crate::job::Job;
use crate::outcome::Outcome;

/// At most this many failed jobs are held back, because each can keep files open.
const HOLD_LIMIT: usize = 16;
/// After this long without work, a lane gives back what it holds.
const IDLE_LIMIT: Duration = Duration::from_secs(30);
/// A lane that leaves waiting jobs to other devices looks this often whether it still has to.
const RECHECK: Duration = Duration::from_millis(100);

/// What a lane is to do next.
#[derive(Debug, PartialEq, Eq)]
pub enum Turn {
    /// A job is ready for the lane's device.
    Work,
    /// The lane has had no work for a long time.
    Idle,
    /// The pool is stopped, or the device is set aside.
    Leave,
}

/// How far the work is.
pub struct Counts {
    /// This many jobs are running or done.
    pub taken: u64,
    /// This many jobs are known so far.
    pub total: u64,
    /// Whether no job is left to take.
    pub is_closed: bool,
}

pub struct Scheduler {
    pub backlog: Backlog,
    pub health: Health,
    /// These failed jobs will run again if their device turns out faulty.
    held: Vec<(Job, Outcome)>,
    taken: u64,
    is_stopped: bool,
}

impl Scheduler {
    pub fn new(repeat: u32, devices: usize, lanes: usize) -> Self {
        let (backlog, health) = (Backlog::new(repeat, lanes), Health::new(devices));
        Self { backlog, health, held: Vec::new(), taken: 0, is_stopped: false }
    }

    /// What a lane of `device` is to do, or `None` if it should go on waiting.
    pub fn turn(&self, device: usize, waiting_since: Instant, now: Instant) -> Option<Turn> {
        if self.is_stopped || self.health.is_set_aside(device) {
            Some(Turn::Leave)
        } else if self.may_work(device, now)
            && self.backlog.front().any(|job| may_run(job, device, &self.health, now))
        {
            Some(Turn::Work)
        } else if now >= waiting_since + IDLE_LIMIT {
            Some(Turn::Idle)
        } else {
            None
        }
    }

    /// How long a waiting lane may sleep before it asks for its turn again.
    pub fn sleep_limit(&self) -> Duration {
        if self.backlog.is_empty() { IDLE_LIMIT } else { RECHECK }
    }

    /// Takes the next job for `device`, if there is one that it may run.
    pub fn take(&mut self, device: usize, now: Instant) -> Option<Job> {
        if !self.may_work(device, now) {
            return None;
        }
        let job = self.backlog.take(device, |job| may_run(job, device, &self.health, now))?;
        self.health.note_start(device);
        self.taken += 1;
        Some(job)
    }

    /// Counts a job from the journal as taken. Returns false, and counts nothing, if the pool is stopped.
    pub fn take_replayed(&mut self) -> bool {
        if self.is_stopped {
            return false;
        }
        self.taken += 1;
        true
    }

    /// Notes that `job` failed on `device`, and says whether it should run again: because it has `retries`
    /// left, or once more to show whether the device is at fault.
    pub fn note_failure(
        &mut self,
        device: usize,
        name: &str,
        job: &mut Job,
        retries: u32,
        now: Instant,
    ) -> bool {
        job.failures.push(self.health.note_failure(device, name, now));
        job.avoids =
            if self.health.has_alternative_to(device) { Some((device, now + BACK_OFF)) } else { None };
        let further_attempts = u64::from(retries) + u64::from(self.health.needs_cross_check(device));
        job.failures.len() as u64 <= further_attempts
    }

    /// Makes `job` the next to run, or hands it back if the pool is stopped.
    pub fn put_back(&mut self, job: Job) -> Result<(), Job> {
        if self.is_stopped {
            return Err(job);
        }
        self.requeue(job);
        Ok(())
    }

    /// Keeps a failed job for [`Scheduler::review_held`], or hands it back if no more can be held.
    pub fn hold(&mut self, job: Job, outcome: Outcome) -> Option<(Job, Outcome)> {
        if self.is_stopped || self.held.len() == HOLD_LIMIT {
            return Some((job, outcome));
        }
        self.held.push((job, outcome));
        None
    }

    /// Puts back the held jobs of devices that were set aside, and returns those whose failure is final: their
    /// device has recovered, or no work is left that could show it to be faulty.
    pub fn review_held(&mut self) -> Vec<(Job, Outcome)> {
        let held = std::mem::take(&mut self.held);
        if self.is_stopped {
            return held;
        }
        let has_work = !self.backlog.is_empty();
        let mut released = Vec::new();
        for (job, outcome) in held {
            match job.failures.last().map(|&failure| self.health.cause_of(failure)) {
                Some(Cause::Device) => self.requeue(job),
                Some(Cause::Undecided) if has_work => self.held.push((job, outcome)),
                _ => released.push((job, outcome)),
            }
        }
        released
    }

    /// Hands out no more jobs.
    pub fn stop(&mut self) {
        self.is_stopped = true;
    }

    pub fn is_stopped(&self) -> bool {
        self.is_stopped
    }

    pub fn counts(&self) -> Counts {
        let is_closed = self.is_stopped || self.backlog.is_exhausted();
        Counts { taken: self.taken, total: self.backlog.total(), is_closed }
    }

    fn may_work(&self, device: usize, now: Instant) -> bool {
        !self.is_stopped && !self.health.is_set_aside(device) && !self.health.is_backing_off(device, now)
    }

    fn requeue(&mut self, job: Job) {
        self.taken -= 1;
        self.backlog.push_front(job);
    }
}

/// Whether `device` may take `job`, which it may have just failed.
fn may_run(job: &Job, device: usize, health: &Health, now: Instant) -> bool {
    match job.avoids {
        // A cross-check waits for another device however long that takes. Otherwise a broken device beside slow
        // jobs would use up every attempt itself, and never be set aside.
        Some((avoided, until)) if avoided == device => now >= until && !health.needs_cross_check(device),
        _ => true,
    }
}
