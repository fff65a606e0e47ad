//! What tells one run of a process from every other.

use std::hash::{BuildHasher, RandomState};
use std::time::SystemTime;

use records::{Record, field};

/// The `run_id` and `started` of one run.
#[derive(Clone, Debug)]
pub struct Stamp {
    run_id: String,
    started: SystemTime,
}

impl Stamp {
    /// The stamp of a run that begins now.
    pub fn now() -> Self {
        let started = SystemTime::now();
        // The hasher's keys come from the system's random source, so hosts with one name and clock differ too.
        let random = RandomState::new().hash_one((started, std::process::id()));
        // The prefix keeps a spreadsheet from reading an id such as 12e4 as a number.
        Self { run_id: format!("r{random:016x}"), started }
    }

    /// Sets `run_id` and `started`.
    pub fn describe(&self, record: &mut Record) {
        record.set_text(field::RUN_ID, &self.run_id);
        // A clock before 1970 is wrong, and has no spelling here.
        if self.started >= SystemTime::UNIX_EPOCH {
            record.set_text(field::STARTED, &humantime::format_rfc3339_millis(self.started).to_string());
        }
    }
}
