//! The jobs that wait for a device, and the order in which they get one.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use child::keeper::Canceller;

/// How far the input is read ahead of the jobs.
const BACKLOG_LIMIT: usize = 100_000;

/// One line of the input.
pub struct Line {
    /// Its place among the lines that are jobs, from 0.
    pub index: u64,
    /// Its place in the input, from 1.
    pub number: u64,
    pub text: Vec<u8>,
    runs_by_device: Mutex<HashMap<usize, u32>>,
}

/// One run of a line.
pub struct Job {
    pub line: Arc<Line>,
    pub round: u32,
    pub failed_attempts: u32,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Job>,
    /// Kept only when there are later rounds.
    lines: Vec<Arc<Line>>,
    line_count: u64,
    /// How many jobs of later rounds have been put in `waiting`.
    repeats_queued: u64,
    taken: u64,
    has_input_ended: bool,
    is_stopped: bool,
    cancellers: HashMap<usize, Canceller>,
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
    pub fn new(repeat: u32, lanes: usize) -> Self {
        Self {
            repeat,
            window: 2 * lanes,
            state: Mutex::default(),
            has_work: Condvar::new(),
            has_room: Condvar::new(),
        }
    }

    /// Adds a line's first run.
    pub fn push(&self, number: u64, text: Vec<u8>) {
        let is_full = |state: &mut State| state.waiting.len() >= BACKLOG_LIMIT;
        let mut state =
            self.has_room.wait_while(self.state(), is_full).unwrap_or_else(PoisonError::into_inner);
        let line = Arc::new(Line { index: state.line_count, number, text, runs_by_device: Mutex::default() });
        state.line_count += 1;
        if self.repeat > 1 {
            state.lines.push(Arc::clone(&line));
        }
        state.waiting.push_back(Job { line, round: 0, failed_attempts: 0 });
        self.has_work.notify_all();
    }

    /// Lets the later rounds begin. A line's runs are a whole pass over the input apart, so that slow
    /// drift shows as noise within each line's samples.
    pub fn end_input(&self) {
        let mut state = self.state();
        state.has_input_ended = true;
        self.refill(&mut state);
        self.has_work.notify_all();
    }

    /// Blocks until a job is waiting; false once the queue is stopped.
    pub fn wait_for_work(&self) -> bool {
        let is_idle = |state: &mut State| state.waiting.is_empty() && !state.is_stopped;
        !self.has_work.wait_while(self.state(), is_idle).unwrap_or_else(PoisonError::into_inner).is_stopped
    }

    /// Of the jobs near the front, the first whose line has run least on `device`.
    pub fn take(&self, device: usize) -> Option<Job> {
        let mut state = self.state();
        let runs = |job: &Job| lock(&job.line.runs_by_device).get(&device).copied().unwrap_or(0);
        let (position, _) =
            state.waiting.iter().take(self.window).enumerate().min_by_key(|(_, job)| runs(job))?;
        let job = if state.is_stopped { None } else { state.waiting.remove(position) }?;
        *lock(&job.line.runs_by_device).entry(device).or_default() += 1;
        state.taken += 1;
        self.refill(&mut state);
        if state.waiting.len() == BACKLOG_LIMIT / 2 {
            self.has_room.notify_one();
        }
        Some(job)
    }

    /// Puts a failed job back at the front, or hands it back if the queue is stopped.
    pub fn retry(&self, job: Job) -> Result<(), Job> {
        let mut state = self.state();
        if state.is_stopped {
            return Err(job);
        }
        state.taken -= 1;
        state.waiting.push_front(Job { failed_attempts: job.failed_attempts + 1, ..job });
        self.has_work.notify_all();
        Ok(())
    }

    /// Makes [`Queue::stop`] reach the job of `lane`.
    pub fn register(&self, lane: usize, canceller: Canceller) {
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
            let line = Arc::clone(&state.lines[(state.repeats_queued % state.line_count) as usize]);
            let round = 1 + (state.repeats_queued / state.line_count) as u32;
            state.waiting.push_back(Job { line, round, failed_attempts: 0 });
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
        let queue = Queue::new(2, 2);
        (1..=4).for_each(|number| queue.push(number, Vec::new()));
        queue.end_input();
        let taken: Vec<(u64, usize)> =
            (0..8).map(|turn| (queue.take(turn % 2).unwrap().line.number, turn % 2)).collect();
        assert_eq!(taken, [(1, 0), (2, 1), (3, 0), (4, 1), (2, 0), (1, 1), (4, 0), (3, 1)]);
        assert!(queue.counts().is_closed);
    }
}
