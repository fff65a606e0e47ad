//! Where records go: to stdout at once, with a word on stderr for each failure.

use std::io::Write;

use anyhow::Result;
use cli::{Output, note};
use records::{Record, field};

pub struct Sink {
    out: Output,
    has_failure: bool,
    is_broken: bool,
}

impl Sink {
    pub fn new() -> Result<Self> {
        Ok(Self { out: Output::stdout()?, has_failure: false, is_broken: false })
    }

    /// Writes and flushes `record`. A failure is noted first, so that it counts even if the reader has left.
    pub fn write(&mut self, record: &Record) -> Result<()> {
        let status = record.status();
        if status.is_failure() {
            let text =
                |name: &str| record.text(name).map_or_else(String::new, |text| cli::excerpt(text, 1000));
            let part =
                record.text(field::PART).map_or_else(String::new, |_| format!(" [{}]", text(field::PART)));
            note!("{}{part}: {}: {}", text(field::CASE), status.name(), text(field::ERROR));
            self.has_failure = true;
        }
        let written = records::write_json(&mut self.out, record.iter()).and_then(|()| self.out.flush());
        self.is_broken |= written.is_err();
        Ok(written?)
    }

    /// Whether a write has failed, after which there is no point in reading on.
    pub fn is_broken(&self) -> bool {
        self.is_broken
    }

    /// Whether any record so far was a failure.
    pub fn has_failure(&self) -> bool {
        self.has_failure
    }
}
