//! A line of the input, and one run of it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use crate::health::Failure;
use crate::spool::Spool;

/// What names a line in a journal, wherever it stands in the input.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Key {
    /// The hash of the line's text.
    pub digest: String,
    /// The number of equal lines that came before this one.
    pub copy: u64,
}

/// One line of the input.
#[derive(Default)]
pub struct Line {
    /// The line's place among the lines that are jobs, from 0.
    pub index: u64,
    /// The line's place in the input, from 1.
    pub number: u64,
    pub text: Vec<u8>,
    pub key: Key,
    /// The state of the programs that the line and COMMAND name, if there is a journal.
    pub fingerprint: run_folder::JobPrint,
    /// The rounds that come from the journal, in order.
    pub replayed: Vec<u32>,
    pub runs_by_device: Mutex<HashMap<usize, u32>>,
}

impl Line {
    /// How often this line has been started on `device`.
    pub fn runs_on(&self, device: usize) -> u32 {
        let runs = self.runs_by_device.lock().unwrap_or_else(PoisonError::into_inner);
        runs.get(&device).copied().unwrap_or(0)
    }

    pub fn count_run_on(&self, device: usize) {
        let mut runs = self.runs_by_device.lock().unwrap_or_else(PoisonError::into_inner);
        *runs.entry(device).or_default() += 1;
    }
}

/// One run of a line, which may take several attempts.
pub struct Job {
    pub line: Arc<Line>,
    pub round: u32,
    /// The attempts that have failed so far.
    pub failures: Vec<Failure>,
    /// The number of Slurm workers that were lost while they ran this job.
    pub lost_workers: u32,
    /// The device that has just failed this job, and the time until which it leaves the job to the others.
    pub avoids: Option<(usize, Instant)>,
    /// The standard output of the attempts that were disturbed, and how many those were.
    pub disturbed: Option<Box<(Spool, u32)>>,
}

impl Job {
    pub fn new(line: &Arc<Line>, round: u32) -> Self {
        Self {
            line: Arc::clone(line),
            round,
            failures: Vec::new(),
            lost_workers: 0,
            avoids: None,
            disturbed: None,
        }
    }

    /// How often the job has been put back because it was disturbed.
    pub fn retakes(&self) -> u32 {
        self.disturbed.as_ref().map_or(0, |disturbed| disturbed.1)
    }

    /// Keeps the output of a disturbed attempt, to be printed before that of the last.
    pub fn keep_disturbed(&mut self, stdout: &mut Spool) {
        let (kept, count) = &mut **self.disturbed.get_or_insert_with(|| Box::new((Spool::new(), 0)));
        kept.append_spool(stdout);
        *count += 1;
        *stdout = Spool::new();
    }

    /// Puts the output of the disturbed attempts before `stdout`.
    pub fn prepend_disturbed(&mut self, stdout: &mut Spool) {
        if let Some(disturbed) = self.disturbed.take() {
            let (mut all, _) = *disturbed;
            all.append_spool(stdout);
            *stdout = all;
        }
    }
}
