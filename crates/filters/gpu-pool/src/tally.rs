//! What became of the jobs so far, for the progress bar and the summary.

use child::End;
use cli::note;

use crate::job::{Job, Outcome};

#[derive(Default)]
pub struct Tally {
    pub received: u64,
    cancelled: u64,
    /// Line number and description.
    failures: Vec<(u64, String)>,
}

impl Tally {
    pub fn add(&mut self, job: &Job, Outcome { device, end, .. }: &Outcome) {
        self.received += 1;
        match end {
            End::Exited(0) => {}
            End::Cancelled => self.cancelled += 1,
            _ => {
                let text = cli::excerpt(&String::from_utf8_lossy(&job.line.text), 1000);
                self.failures.push((job.line.number, format!("{end} on {device}: {text}")));
            }
        }
    }

    pub fn has_failures(&self) -> bool {
        !self.failures.is_empty()
    }

    pub fn in_brief(&self) -> String {
        if self.failures.is_empty() { String::new() } else { format!("({} failed)", self.failures.len()) }
    }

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
