//! What came of one attempt at a job: how it ended, and what it printed.

use std::fmt;
use std::io::BufReader;

use anyhow::{Result, anyhow};
use child::{End, EndKind, Event};
use records::Status;
use serde::Deserialize;

use crate::spool::Spool;

/// What the pool knows of the end of an attempt.
#[derive(PartialEq, Eq)]
pub enum Ending {
    /// The process that ran the job reported this end.
    Reported(End),
    /// The process that ran the job went away, for this reason.
    Lost(String),
    /// The journal has the job as failed, for this reason.
    FailedEarlier(String),
}

impl Ending {
    /// The pool itself stopped the job.
    pub const CANCELLED: Self = Self::Reported(End::Cancelled);

    pub fn kind(&self) -> EndKind {
        match self {
            Self::Reported(end) => end.kind(),
            Self::Lost(_) => EndKind::Stopped,
            Self::FailedEarlier(_) => EndKind::Failed,
        }
    }

    pub fn is_success(&self) -> bool {
        self.kind() == EndKind::Ok
    }

    /// Whether this ending says nothing about the job.
    pub fn is_cut_short(&self) -> bool {
        match self {
            Self::Reported(end) => end.is_cut_short(),
            Self::Lost(_) => true,
            Self::FailedEarlier(_) => false,
        }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reported(end) => end.fmt(out),
            Self::Lost(reason) | Self::FailedEarlier(reason) => out.write_str(reason),
        }
    }
}

/// What the records in a job's output say. `drv-run` reports a failed command there, and itself exits 0.
#[derive(Default)]
pub struct RecordSummary {
    /// Whether the output consists of records, and each of them reports a failure.
    pub all_failed: bool,
    /// Whether some record is of a command that was stopped from outside.
    pub any_stopped: bool,
}

/// One attempt at a job.
pub struct Outcome {
    pub device: String,
    pub ending: Ending,
    pub stdout: Spool,
    pub stderr: Spool,
}

impl Outcome {
    /// An attempt on `device` that has printed nothing. It counts as cancelled until its ending is set.
    pub fn new(device: &str) -> Self {
        Self { device: device.into(), ending: Ending::CANCELLED, stdout: Spool::new(), stderr: Spool::new() }
    }

    pub fn append(&mut self, event: Event<'_>) {
        match event {
            Event::Stdout(bytes) => self.stdout.append(bytes),
            Event::Stderr(bytes) => self.stderr.append(bytes),
        }
    }

    /// Ends the last lines of a job that did not succeed, so that the next job's output does not join them.
    pub fn end_open_lines(&mut self) {
        if !self.ending.is_success() {
            self.stdout.end_line();
            self.stderr.end_line();
        }
    }

    /// Whether all that the job printed could be kept.
    pub fn is_whole(&self) -> bool {
        self.stdout.error().is_none() && self.stderr.error().is_none()
    }

    /// Empties each stream that could not be kept whole, since half a result is worse than none. The error says
    /// what is lost.
    pub fn discard_incomplete_output(&mut self) -> Result<()> {
        let (mut lost, mut cause) = (Vec::new(), String::new());
        for (name, spool) in [("stdout", &mut self.stdout), ("stderr", &mut self.stderr)] {
            if let Some(error) = spool.error() {
                lost.push(name);
                cause = error.to_string();
                *spool = Spool::new();
            }
        }
        if lost.is_empty() { Ok(()) } else { Err(anyhow!("lost the job's {}: {cause}", lost.join(" and "))) }
    }

    pub fn summarise_records(&mut self) -> RecordSummary {
        #[derive(Deserialize)]
        struct Record {
            status: Option<String>,
            exit: Option<i32>,
        }
        let mut summary = RecordSummary::default();
        if !self.stdout.starts_with(b'{') {
            return summary;
        }
        let Ok(reader) = self.stdout.reader() else { return summary };
        summary.all_failed = true;
        for record in serde_json::Deserializer::from_reader(BufReader::new(reader)).into_iter() {
            let Ok(Record { status, exit }) = record else {
                summary.all_failed = false;
                break;
            };
            let status = Status::parse(status.as_deref());
            summary.all_failed &= status.is_failure();
            summary.any_stopped |= child::record_was_stopped(status, exit);
        }
        summary
    }
}
