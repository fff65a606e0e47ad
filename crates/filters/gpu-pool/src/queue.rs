//! The jobs that wait for a device, and the order in which they get one.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use child::keeper::Canceller;

use crate::health::{DEFERENCE, Health};
use crate::job::{Job, Line, Outcome};

/// How far the input is read ahead of the jobs.
const BACKLOG_LIMIT: usize = 100_000;
/// Each held job can keep files open.
const HOLD_LIMIT: usize = 16;
/// After this long without work, a lane gives back what it holds.
const IDLE_LIMIT: Duration = Duration::from_secs(30);
/// How often a lane that stands back from waiting jobs looks whether it still has to.
const RECHECK: Duration = Duration::from_millis(100);

/// What a lane is to do next.
pub enum Turn {
    Work,
    Idle,
    /// The queue is stopped, or the device set aside.
    Leave,
}

struct State {
    waiting: VecDeque<Job>,
    /// Kept only when there are later rounds.
    lines: Vec<Arc<Line>>,
    line_count: u64,
    /// How many jobs of later rounds have been put in `waiting` or left to the journal.
    repeats_queued: u64,
    taken: u64,
    has_input_ended: bool,
    is_stopped: bool,
    cancellers: HashMap<(usize, u16), Canceller>,
    health: Health,
    /// Failed jobs that will run again if their device turns out faulty.
    held: Vec<(Job, Outcome)>,
}

/// How far the work is.
pub struct Counts {
    /// Jobs that are running or done.
    pub taken: u64,
    /// Jobs known so far.
    pub total: u64,
    /// No more will be taken.
    pub is_closed: bool,
}

pub struct Queue {
    repeat: u32,
    /// How many jobs from the front a lane chooses among.
    window: usize,
    state: Mutex<State>,
    has_work: Condvar,
    has_room: Condvar,
}

impl Queue {
    pub fn new(repeat: u32, devices: usize, lanes: usize) -> Self {
        let state = State {
            waiting: VecDeque::new(),
            lines: Vec::new(),
            line_count: 0,
            repeats_queued: 0,
            taken: 0,
            has_input_ended: false,
            is_stopped: false,
            cancellers: HashMap::new(),
            health: Health::new(devices),
            held: Vec::new(),
        };
        Self {
            repeat,
            window: 2 * lanes,
            state: Mutex::new(state),
            has_work: Condvar::new(),
            has_room: Condvar::new(),
        }
    }

    /// Adds a line's first run, unless the journal has that.
    pub fn push(&self, line: &Arc<Line>) {
        let is_full = |state: &mut State| state.waiting.len() >= BACKLOG_LIMIT;
        let mut state =
            self.has_room.wait_while(self.state(), is_full).unwrap_or_else(PoisonError::into_inner);
        state.line_count += 1;
        if self.repeat > 1 {
            state.lines.push(Arc::clone(line));
        }
        if line.replayed.first() != Some(&0) {
            state.waiting.push_back(Job::new(line, 0));
            // While jobs wait, every lane is either awake or looks again by itself.
            if state.waiting.len() == 1 {
                self.has_work.notify_all();
            }
        }
    }

    /// Lets the later rounds begin. A line's runs are a whole pass over the input apart, so that slow
    /// drift shows as noise within each line's samples.
    pub fn end_input(&self) {
        let mut state = self.state();
        state.has_input_ended = true;
        self.refill(&mut state);
        self.has_work.notify_all();
    }

    /// Blocks until there is something for a lane of `device` to do.
    pub fn wait_for_work(&self, device: usize) -> Turn {
        let (mut state, since) = (self.state(), Instant::now());
        loop {
            if state.is_stopped || state.health.is_aside(device) {
                return Turn::Leave;
            } else if self.open_to(&state, device).next().is_some() {
                return Turn::Work;
            } else if since.elapsed() >= IDLE_LIMIT {
                return Turn::Idle;
            }
            let limit = if state.waiting.is_empty() { IDLE_LIMIT } else { RECHECK };
            state = self.has_work.wait_timeout(state, limit).unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    /// The jobs near the front that `device` may take now, with their places.
    fn open_to<'a>(
        &self,
        state: &'a State,
        device: usize,
    ) -> impl Iterator<Item = (usize, &'a Job)> + use<'a> {
        let is_barred = state.is_stopped || state.health.is_aside(device) || state.health.is_resting(device);
        let near = state.waiting.iter().take(if is_barred { 0 } else { self.window }).enumerate();
        near.filter(move |(_, job)| {
            !job.shuns.is_some_and(|(shunned, until)| shunned == device && Instant::now() < until)
        })
    }

    /// Of the jobs near the front, the first whose line has run least on `device`.
    pub fn take(&self, device: usize) -> Option<Job> {
        let mut state = self.state();
        let runs = |job: &Job| lock(&job.line.runs_by_device).get(&device).copied().unwrap_or(0);
        let new_here = self.open_to(&state, device).find(|(_, job)| runs(job) == 0);
        let (position, _) =
            new_here.or_else(|| self.open_to(&state, device).min_by_key(|(_, job)| runs(job)))?;
        let job = state.waiting.remove(position)?;
        *lock(&job.line.runs_by_device).entry(device).or_default() += 1;
        state.health.began(device);
        state.taken += 1;
        self.refill(&mut state);
        if state.waiting.len() == BACKLOG_LIMIT / 2 {
            self.has_room.notify_one();
        }
        Some(job)
    }

    /// Counts a job from the journal as taken, unless the queue is stopped.
    pub fn take_replayed(&self) -> bool {
        let mut state = self.state();
        state.taken += u64::from(!state.is_stopped);
        !state.is_stopped
    }

    pub fn note_success(&self, device: usize, job: &Job) {
        if self.state().health.succeeded(device, &job.failures) {
            self.has_work.notify_all();
        }
    }

    /// Adds a failure to `job`, and says whether it should run elsewhere to show if `device` is at fault.
    pub fn note_failure(&self, device: usize, name: &str, job: &mut Job) -> bool {
        let health = &mut self.state().health;
        job.failures.push(health.failed(device, name));
        job.shuns = health.has_alternative_to(device).then(|| (device, Instant::now() + DEFERENCE));
        self.has_work.notify_all();
        health.wants_proof(device)
    }

    /// Keeps a failed job for [`Queue::review_held`], or hands it back.
    pub fn hold(&self, job: Job, outcome: Outcome) -> Option<(Job, Outcome)> {
        let mut state = self.state();
        if state.is_stopped || state.held.len() == HOLD_LIMIT {
            return Some((job, outcome));
        }
        state.held.push((job, outcome));
        None
    }

    /// Puts back the held jobs of devices that were set aside, and hands out those whose failure stands: the
    /// device has recovered, or no work is left that could convict it.
    pub fn review_held(&self) -> Vec<(Job, Outcome)> {
        let (mut state, mut released) = (self.state(), Vec::new());
        let is_over = state.waiting.is_empty();
        for (job, outcome) in std::mem::take(&mut state.held) {
            let failure = job.failures.last().filter(|_| !state.is_stopped);
            match failure.map_or(Some(false), |&failure| state.health.blames(failure)) {
                Some(true) => self.requeue(&mut state, job),
                None if !is_over => state.held.push((job, outcome)),
                _ => released.push((job, outcome)),
            }
        }
        released
    }

    /// See [`Health::forget`].
    pub fn forget(&self, device: usize) {
        self.state().health.forget(device);
    }

    /// Puts a job back at the front, or hands it back if the queue is stopped.
    pub fn put_back(&self, job: Job) -> Result<(), Job> {
        let mut state = self.state();
        if state.is_stopped {
            return Err(job);
        }
        self.requeue(&mut state, job);
        Ok(())
    }

    fn requeue(&self, state: &mut State, job: Job) {
        state.taken -= 1;
        state.waiting.push_front(job);
        self.has_work.notify_all();
    }

    /// Makes [`Queue::stop`] reach the job of `lane`.
    pub fn register(&self, lane: (usize, u16), canceller: Canceller) {
        let mut state = self.state();
        if state.is_stopped {
            canceller.cancel();
        }
        state.cancellers.insert(lane, canceller);
    }

    /// Starts no more jobs, and cancels those that run.
    pub fn stop(&self) {
        let mut state = self.state();
        state.is_stopped = true;
        state.cancellers.values().for_each(Canceller::cancel);
        self.has_work.notify_all();
    }

    /// Sleeps this long, or until the queue is stopped.
    pub fn pause(&self, length: Duration) {
        drop(self.has_work.wait_timeout_while(self.state(), length, |state| !state.is_stopped));
    }

    pub fn is_stopped(&self) -> bool {
        self.state().is_stopped
    }

    pub fn counts(&self) -> Counts {
        let state = self.state();
        let is_closed = state.is_stopped || (state.has_input_ended && state.waiting.is_empty());
        Counts { taken: state.taken, total: state.line_count.saturating_mul(self.repeat.into()), is_closed }
    }

    fn refill(&self, state: &mut State) {
        let repeats = state.line_count.saturating_mul(u64::from(self.repeat - 1));
        while state.has_input_ended && state.repeats_queued < repeats && state.waiting.len() < self.window {
            let line = &state.lines[(state.repeats_queued % state.line_count) as usize];
            let round = 1 + (state.repeats_queued / state.line_count) as u32;
            if line.replayed.binary_search(&round).is_err() {
                state.waiting.push_back(Job::new(line, round));
            }
            state.repeats_queued += 1;
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_come_in_rounds_and_change_device() {
        let queue = Queue::new(2, 2, 2);
        (1..=4).for_each(|number| queue.push(&Arc::new(Line { number, ..Line::default() })));
        queue.end_input();
        let taken: Vec<(u64, usize)> =
            (0..8).map(|turn| (queue.take(turn % 2).unwrap().line.number, turn % 2)).collect();
        assert_eq!(taken, [(1, 0), (2, 1), (3, 0), (4, 1), (2, 0), (1, 1), (4, 0), (3, 1)]);
        assert!(queue.counts().is_closed);
    }
}
