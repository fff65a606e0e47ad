//! The error after which reading can go on.

use std::fmt;

use input::Input;

/// An error in one record. Unlike any other error of a `Reader`, reading can go on after it.
#[derive(Debug)]
pub struct BadRecord(String);

impl BadRecord {
    pub(crate) fn at(input: &Input<'_>, line: u64, cause: impl fmt::Display) -> anyhow::Error {
        Self(input.error(line, cause).to_string()).into()
    }
}

impl fmt::Display for BadRecord {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for BadRecord {}
