//! Shares the scheduler among the pool's threads: locks it, tells it the time, and wakes those who wait.

use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use child::Canceller;

use crate::job::{Job, Line};
use crate::outcome::Outcome;
use crate::scheduler::{Counts, Scheduler, Turn};

/// The input is read at most this many jobs ahead.
const BACKLOG_LIMIT: usize = 100_000;

/// Methods without a comment are explained at [`Scheduler`].
pub struct Queue {
    scheduler: Mutex<Scheduler>,
    /// These stop the running jobs. Their key is a lane's device and slot.
    cancellers: Mutex<HashMap<(usize, u16), Canceller>>,
    has_work: Condvar,
    has_room: Condvar,
}

impl Queue {
    pub fn new(scheduler: Scheduler) -> Self {
        Self {
            scheduler: Mutex::new(scheduler),
            cancellers: Mutex::default(),
            has_work: Condvar::new(),
            has_room: Condvar::new(),
        }
    }

    /// Adds a line of the input, once there is room for it.
    pub fn push(&self, line: &Arc<Line>) {
        let is_full = |scheduler: &mut Scheduler| scheduler.backlog.len() >= BACKLOG_LIMIT;
        let mut scheduler =
            self.has_room.wait_while(self.scheduler(), is_full).unwrap_or_else(PoisonError::into_inner);
        let was_empty = scheduler.backlog.is_empty();
        scheduler.backlog.push(line);
        // While jobs wait, every lane is either awake or looks again by itself.
        if was_empty && !scheduler.backlog.is_empty() {
            self.has_work.notify_all();
        }
    }

    /// Lets the later rounds begin.
    pub fn end_input(&self) {
        self.scheduler().backlog.end_input();
        self.has_work.notify_all();
    }

    /// Blocks until there is something for a lane of `device` to do.
    pub fn wait_for_turn(&self, device: usize) -> Turn {
        let (mut scheduler, since) = (self.scheduler(), Instant::now());
        loop {
            if let Some(turn) = scheduler.turn(device, since, Instant::now()) {
                return turn;
            }
            let limit = scheduler.sleep_limit();
            (scheduler, _) =
                self.has_work.wait_timeout(scheduler, limit).unwrap_or_else(PoisonError::into_inner);
        }
    }

    /// Whether some job could start if it had a device.
    pub fn has_waiting_jobs(&self) -> bool {
        let scheduler = self.scheduler();
        !scheduler.is_stopped() && !scheduler.backlog.is_empty()
    }

    /// Whether a lane of `device` would get a job now.
    pub fn has_work_for(&self, device: usize) -> bool {
        let now = Instant::now();
        self.scheduler().turn(device, now, now) == Some(Turn::Work)
    }

    pub fn take(&self, device: usize) -> Option<Job> {
        let mut scheduler = self.scheduler();
        let job = scheduler.take(device, Instant::now())?;
        if scheduler.backlog.len() == BACKLOG_LIMIT / 2 {
            self.has_room.notify_one();
        }
        Some(job)
    }

    pub fn take_replayed(&self) -> bool {
        self.scheduler().take_replayed()
    }

    /// Notes that `job` succeeded on `device`, and returns the names of the devices that this sets aside.
    pub fn note_success(&self, device: usize, job: &Job) -> Vec<String> {
        let health = &mut self.scheduler().health;
        // Only the lanes of a suspect device wait for a success, and waking all lanes for every job is slow.
        if health.has_suspects() {
            self.has_work.notify_all();
        }
        health.note_success(device, &job.failures)
    }

    pub fn note_failure(&self, device: usize, name: &str, job: &mut Job, retries: u32) -> bool {
        let should_run_again = self.scheduler().note_failure(device, name, job, retries, Instant::now());
        self.has_work.notify_all();
        should_run_again
    }

    /// Forgets the failures of `device`.
    pub fn reset_health(&self, device: usize) {
        self.scheduler().health.reset(device);
    }

    pub fn put_back(&self, job: Job) -> Result<(), Job> {
        self.scheduler().put_back(job)?;
        self.has_work.notify_all();
        Ok(())
    }

    pub fn hold(&self, job: Job, outcome: Outcome) -> Option<(Job, Outcome)> {
        self.scheduler().hold(job, outcome)
    }

    pub fn review_held(&self) -> Vec<(Job, Outcome)> {
        let mut scheduler = self.scheduler();
        let waiting_before = scheduler.backlog.len();
        let released = scheduler.review_held();
        if scheduler.backlog.len() > waiting_before {
            self.has_work.notify_all();
        }
        released
    }

    /// Makes [`Queue::stop`] reach the job of the lane with this device and slot.
    pub fn register(&self, lane: (usize, u16), canceller: Canceller) {
        let mut cancellers = self.cancellers();
        if self.is_stopped() {
            canceller.cancel();
        }
        cancellers.insert(lane, canceller);
    }

    /// Starts no more jobs, and cancels those that run.
    pub fn stop(&self) {
        self.scheduler().stop();
        for canceller in self.cancellers().values() {
            canceller.cancel();
        }
        self.has_work.notify_all();
    }

    /// Sleeps this long, or until the queue is stopped.
    pub fn pause(&self, length: Duration) {
        drop(self.has_work.wait_timeout_while(self.scheduler(), length, |scheduler| !scheduler.is_stopped()));
    }

    pub fn is_stopped(&self) -> bool {
        self.scheduler().is_stopped()
    }

    pub fn counts(&self) -> Counts {
        self.scheduler().counts()
    }

    fn scheduler(&self) -> MutexGuard<'_, Scheduler> {
        self.scheduler.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn cancellers(&self) -> MutexGuard<'_, HashMap<(usize, u16), Canceller>> {
        self.cancellers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
