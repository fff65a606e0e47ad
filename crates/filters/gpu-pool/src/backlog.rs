//! The jobs that wait for a device, in the order in which they get one.
//!
//! The runs of one line are a whole pass over the input apart, so that slow drift shows as noise within each
//! line's samples. The jobs of later rounds are made only as they come near the front.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::job::{Job, Line};

pub struct Backlog {
    repeat: u32,
    /// A device chooses among this many jobs from the front.
    window: usize,
    waiting: VecDeque<Job>,
    /// The lines are kept only when there are later rounds.
    lines: Vec<Arc<Line>>,
    line_count: u64,
    /// This many jobs of later rounds have been put in `waiting` or left to the journal.
    repeats_queued: u64,
    has_input_ended: bool,
}

impl Backlog {
    pub fn new(repeat: u32, lanes: usize) -> Self {
        Self {
            repeat,
            window: 2 * lanes,
            waiting: VecDeque::new(),
            lines: Vec::new(),
            line_count: 0,
            repeats_queued: 0,
            has_input_ended: false,
        }
    }

    /// Adds a line's first run, unless the journal has that.
    pub fn push(&mut self, line: &Arc<Line>) {
        self.line_count += 1;
        if self.repeat > 1 {
            self.lines.push(Arc::clone(line));
        }
        if line.replayed.first() != Some(&0) {
            self.waiting.push_back(Job::new(line, 0));
        }
    }

    /// Makes `job` the next to run.
    pub fn push_front(&mut self, job: Job) {
        self.waiting.push_front(job);
    }

    /// Lets the later rounds begin.
    pub fn end_input(&mut self) {
        self.has_input_ended = true;
        self.queue_later_rounds();
    }

    /// The jobs among which a device chooses.
    pub fn front(&self) -> impl Iterator<Item = &Job> {
        self.waiting.iter().take(self.window)
    }

    /// Takes the job near the front whose line has run least on `device`, of those that are allowed.
    pub fn take(&mut self, device: usize, is_allowed: impl Fn(&Job) -> bool) -> Option<Job> {
        let (mut chosen, mut fewest_runs) = (None, u32::MAX);
        for (position, job) in self.front().enumerate() {
            let runs = job.line.runs_on(device);
            if runs < fewest_runs && is_allowed(job) {
                (chosen, fewest_runs) = (Some(position), runs);
            }
            if fewest_runs == 0 {
                break;
            }
        }
        let job = self.waiting.remove(chosen?)?;
        job.line.count_run_on(device);
        self.queue_later_rounds();
        Some(job)
    }

    /// The number of jobs that wait, without those of later rounds that are not yet near the front.
    pub fn len(&self) -> usize {
        self.waiting.len()
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Whether the input has ended and all its jobs have been taken.
    pub fn is_exhausted(&self) -> bool {
        self.has_input_ended && self.is_empty()
    }

    /// The number of jobs in all rounds of the lines read so far.
    pub fn total(&self) -> u64 {
        self.line_count.saturating_mul(self.repeat.into())
    }

    fn queue_later_rounds(&mut self) {
        let repeats = self.total() - self.line_count;
        while self.has_input_ended && self.repeats_queued < repeats && self.waiting.len() < self.window {
            let line = &self.lines[(self.repeats_queued % self.line_count) as usize];
            let round = 1 + (self.repeats_queued / self.line_count) as u32;
            if line.replayed.binary_search(&round).is_err() {
                self.waiting.push_back(Job::new(line, round));
            }
            self.repeats_queued += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_come_in_rounds_and_change_device() {
        let mut backlog = Backlog::new(2, 2);
        for number in 1..=4 {
            backlog.push(&Arc::new(Line { number, ..Line::default() }));
        }
        backlog.end_input();
        let mut taken = Vec::new();
        for device in [0, 1].repeat(4) {
            taken.push((backlog.take(device, |_| true).unwrap().line.number, device));
        }
        assert_eq!(taken, [(1, 0), (2, 1), (3, 0), (4, 1), (2, 0), (1, 1), (4, 0), (3, 1)]);
        assert!(backlog.is_exhausted());
    }
}
