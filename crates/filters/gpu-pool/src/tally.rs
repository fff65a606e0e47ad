//! Counts what became of the jobs, for the progress bar and the summary.

use anyhow::{Error, anyhow};
use child::EndKind;
use cli::note;

use crate::job::Job;
use crate::outcome::{Ending, Outcome};

#[derive(Default)]
pub struct Tally {
    /// The number of jobs that have been handed in, however they ended.
    pub received: u64,
    cancelled: u64,
    /// The number of jobs that came from the journal.
    pub replayed: u64,
    /// The line number and a description of each job that failed.
    failures: Vec<(u64, String)>,
    /// This many of the failures are jobs that could not be started.
    not_started: u64,
}

impl Tally {
    pub fn add(&mut self, job: &Job, Outcome { device, ending, .. }: &Outcome) {
        self.received += 1;
        if job.line.replayed.contains(&job.round) {
            self.replayed += 1;
        }
        if *ending == Ending::CANCELLED {
            self.cancelled += 1;
        } else if !ending.is_success() {
            let text = cli::excerpt(&shell::hide_secrets(&shell::command_on(&job.line.text)), 1000);
            self.failures.push((job.line.number, format!("{ending} on {device}: {text}")));
        }
        if ending.kind() == EndKind::NotStarted {
            self.not_started += 1;
        }
    }

    pub fn has_failures(&self) -> bool {
        !self.failures.is_empty()
    }

    /// A job that could not be started has no result, so the pool has not done its work. This error says so.
    pub fn start_error(&self) -> Option<Error> {
        if self.not_started == 0 {
            return None;
        }
        Some(anyhow!("{} of the jobs could not be started", self.not_started))
    }

    /// The text beside the progress bar.
    pub fn in_brief(&self) -> String {
        if self.failures.is_empty() { String::new() } else { format!("({} failed)", self.failures.len()) }
    }

    /// Names the failed jobs on stderr, and counts those of the `total` that did not finish.
    pub fn summarise(&mut self, total: u64) {
        self.failures.sort_by_key(|(number, _)| *number);
        for (number, description) in &self.failures {
            note!("line {number}: {description}");
        }
        match (self.failures.len(), self.cancelled, total - self.received) {
            (0, 0, 0) => {}
            (failed, 0, 0) => note!("{failed} of {total} jobs failed"),
            (failed, cancelled, left) => {
                note!("{failed} of {total} jobs failed, {cancelled} were stopped and {left} never started")
            }
        }
    }
}
