//! Tells from the first sample of each case that the set-up is wrong, and what would mend it.

use anyhow::{Result, anyhow, bail};
use compare::{Side, Sides};
use records::{Record, Status, field};

use crate::folder::WithLog;

/// What the sides have given so far. Without a result from the old one nothing can be compared.
pub struct FirstSamples {
    needs_trace: bool,
    pub has_result: Sides<bool>,
    first_failure: Option<Record>,
}

impl FirstSamples {
    pub fn new(needs_trace: bool) -> Self {
        Self { needs_trace, has_result: Sides::default(), first_failure: None }
    }

    pub fn add(&mut self, record: &Record) {
        let Some(Ok(side)) = record.text(field::BUILD).map(str::parse::<Side>) else { return };
        if record.status() == Status::Ok {
            self.has_result[side] |= !self.needs_trace || record.text(field::PART) == Some(trace::GPU_PART);
        } else if side == Side::Old && self.first_failure.is_none() {
            self.first_failure = Some(record.clone());
        }
    }

    pub fn check(self) -> Result<()> {
        if self.has_result.old {
            return Ok(());
        }
        let lacking = if self.needs_trace { "whole trace" } else { "result" };
        let reason = format!("the old build gave no {lacking}, so there is nothing to compare");
        let Some(record) = &self.first_failure else { bail!(reason) };
        let text = |name| cli::excerpt(record.text(name).unwrap_or_default(), 300);
        let reason =
            format!("{reason}. {}: {}. {}", text(field::CASE), text(field::ERROR), self.remedy(record));
        match record.text(field::LOG_FILE) {
            Some(log) => Err(anyhow!(WithLog { reason, log: cli::paths::from_text(log) })),
            None => bail!(reason),
        }
    }

    fn remedy(&self, failure: &Record) -> &'static str {
        match failure.status() {
            _ if failure.get(field::NOT_STARTED).is_some() => {
                "Name the program by its path in the build, or put it in the build's bin or on the PATH"
            }
            Status::Timeout => "Give it a longer --timeout",
            _ if self.needs_trace => "Check that it works and launches GPU kernels, within --range if given",
            _ if failure.text(field::EXIT) != Some("0") => {
                "Mend the command, or choose an old build with which it works"
            }
            _ => {
                "Add --format wall to time the whole command, or --match REGEX to read the times that it prints"
            }
        }
    }
}
