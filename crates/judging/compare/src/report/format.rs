//! Chooses the format of a report, and ends a gate with it.

use std::io;

use anyhow::Result;
use cli::{Exit, Output, ignore_closed_pipe, note};

use super::sheet::{Listing, Sheet};
use super::{html, jsonl, junit, markdown, table, test_perf};
use crate::model::{Answer, Comparison};

/// The format of a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// A table for a terminal, with the worst case first
    Table,
    /// One JSON record for each case
    Jsonl,
    /// A Markdown comment for a pull request
    Markdown,
    /// JUnit XML, for a CI system
    Junit,
    /// One self-contained page with plots
    Html,
    /// The lines that MIOpen's test_perf.py prints
    TestPerf,
}

/// How a report is laid out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// Whether every case and kernel is listed, however many are unchanged.
    pub lists_all: bool,
    /// Whether the report goes to standard output. If that is a terminal, a table is then coloured and wrapped.
    pub is_for_terminal: bool,
}

/// Writes the report, and leaves it to the caller to finish `out`.
pub fn write_report(
    comparison: &Comparison,
    format: Format,
    style: Style,
    out: &mut Output,
) -> io::Result<()> {
    let sheet = |usual| Sheet::of_comparison(comparison, if style.lists_all { Listing::All } else { usual });
    match format {
        Format::Table => table::write(&sheet(Listing::Short), style.is_for_terminal, out),
        Format::Jsonl => jsonl::write(comparison, out),
        Format::Markdown => markdown::write(&sheet(Listing::Cases), out),
        Format::Junit => junit::write(comparison, out),
        Format::Html => html::write(comparison, &sheet(Listing::Cases), out),
        Format::TestPerf => test_perf::write(comparison, out),
    }
}

/// Ends a gate: prints the warnings, writes and finishes the report, and gives the exit status. A gate that
/// cannot tell writes its report too, and then gives the reason as an error.
pub fn conclude(comparison: &Comparison, format: Format, style: Style, out: Output) -> Result<Exit> {
    conclude_with(comparison.answer(), &comparison.warnings, out, |out| {
        write_report(comparison, format, style, out)
    })
}

/// Like [`conclude`], with the report that `write` writes.
pub fn conclude_with(
    answer: Answer,
    warnings: &[String],
    mut out: Output,
    write: impl FnOnce(&mut Output) -> io::Result<()>,
) -> Result<Exit> {
    for warning in warnings {
        note!("warning: {}", cli::printable(warning));
    }
    // The answer is known before the report is written, so it stands when the reader of a pipe leaves.
    ignore_closed_pipe(write(&mut out).and_then(|()| out.finish()))?;
    answer.exit()
}
