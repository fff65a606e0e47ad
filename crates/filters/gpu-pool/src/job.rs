//! A line of the input, one run of it, and what came of that.

use std::collections::HashMap;
use std::io::BufReader;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use child::{End, Event};
use records::Status;
use serde::Deserialize;

use crate::health::Failure;
use crate::spool::Spool;

/// What names a line in a journal, wherever it stands in the input.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Key {
    pub digest: String,
    /// How many equal lines came before it.
    pub copy: u64,
}

/// One line of the input.
#[derive(Default)]
pub struct Line {
    /// Its place among the lines that are jobs, from 0.
    pub index: u64,
    /// Its place in the input, from 1.
    pub number: u64,
    pub text: Vec<u8>,
    pub key: Key,
    /// The rounds that come from the journal, in order.
    pub replayed: Vec<u32>,
    pub runs_by_device: Mutex<HashMap<usize, u32>>,
}

/// One run of a line.
pub struct Job {
    pub line: Arc<Line>,
    pub round: u32,
    /// Its attempts so far.
    pub failures: Vec<Failure>,
    /// How many workers were lost while they ran it.
    pub losses: u32,
    /// The device that has just failed it, and until when that leaves it to the others.
    pub shuns: Option<(usize, Instant)>,
}

impl Job {
    pub fn new(line: &Arc<Line>, round: u32) -> Self {
        Self { line: Arc::clone(line), round, failures: Vec::new(), losses: 0, shuns: None }
    }
}

#[derive(Default)]
pub struct Testimony {
    pub all_failed: bool,
    /// Something outside ended a command, so that its record says nothing about it.
    pub is_cut_short: bool,
}

/// One attempt at a job.
pub struct Outcome {
    pub device: String,
    pub end: End,
    pub stdout: Spool,
    pub stderr: Spool,
}

impl Outcome {
    /// An attempt on `device` that has not ended yet.
    pub fn open(device: &str) -> Self {
        Self { device: device.into(), end: End::Cancelled, stdout: Spool::new(), stderr: Spool::new() }
    }

    pub fn take_in(&mut self, event: Event<'_>) {
        match event {
            Event::Stdout(bytes) => self.stdout.append(bytes),
            Event::Stderr(bytes) => self.stderr.append(bytes),
        }
    }

    /// What the output says, if it is records: `drv-run` reports a failure there, and exits 0.
    pub fn testimony(&mut self) -> Testimony {
        #[derive(Deserialize)]
        struct Record {
            status: Option<String>,
            exit: Option<i32>,
        }
        let is_records = self.stdout.starts_with(b'{');
        let Some(reader) = is_records.then(|| self.stdout.reader().ok()).flatten() else {
            return Testimony::default();
        };
        let mut testimony = Testimony { all_failed: true, is_cut_short: false };
        for record in serde_json::Deserializer::from_reader(BufReader::new(reader)).into_iter() {
            let Ok(Record { status, exit }) = record else { return Testimony::default() };
            let status = Status::parse(status.as_deref());
            testimony.all_failed &= status.is_failure();
            testimony.is_cut_short |=
                status == Status::Crashed && exit.is_some_and(|exit| End::Exited(exit).is_cut_short());
        }
        testimony
    }
}
