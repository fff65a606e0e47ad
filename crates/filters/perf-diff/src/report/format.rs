//! What every report format provides.

use std::io;

use cli::Output;

use crate::model::{Comparison, History};

pub const HISTORY_UNSUPPORTED: &str = "--history reports as table, jsonl, markdown or html";

/// One format of report. It only writes: the caller prints the warnings, finishes the output and sets the
/// exit status.
pub trait Report {
    fn write_comparison(&self, comparison: &Comparison, out: &mut Output) -> io::Result<()>;

    /// Whether the format implements [`Report::write_history`]. This is asked before any input is read.
    fn supports_history(&self) -> bool {
        false
    }

    fn write_history(&self, _history: &History, _out: &mut Output) -> io::Result<()> {
        Err(io::Error::new(io::ErrorKind::Unsupported, HISTORY_UNSUPPORTED))
    }
}
