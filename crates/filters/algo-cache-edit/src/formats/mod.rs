//! What each consumer expects: a [`Format`] per module.

mod aiter;
mod gemm;
mod header;
mod hipblaslt;
pub mod te;
mod tunableop;
mod workspace;

use records::Record;

use crate::cache::{Cache, Stamp};
use crate::problems::{Effect, Fault};
use crate::row::{self, Row};
pub use header::{Header, KeyPart, Rule};
pub use workspace::{Stored, Workspace};

pub const ALL: [&dyn Format; 4] = [&te::Te, &tunableop::TunableOp, &hipblaslt::Override, &aiter::Aiter];

/// The format that `line` gives away.
pub fn detect(line: &str) -> Option<&'static dyn Format> {
    let shows = |format: &&dyn Format| {
        format.stamp_in(line).is_some() || format.is_header(line) || format.implied_header(line).is_some()
    };
    ALL.into_iter().find(shows)
}

/// What hipblaslt-bench found for an entry.
pub struct Measured<'a> {
    pub solution: Option<&'a str>,
    pub time_ms: &'a str,
    /// The record in the middle of those for this solution.
    pub record: &'a Record,
}

pub trait Format: Sync {
    /// The program that reads it.
    fn consumer(&self) -> &'static str;

    fn is_header(&self, _line: &str) -> bool {
        false
    }

    /// For a format without header lines: the columns of `line`, if it is an entry or a stamp.
    fn implied_header(&self, _line: &str) -> Option<Header> {
        None
    }

    /// The header for a new file that is to hold entries with these fields, if they are this format's.
    fn header_for(&self, names: &[&str]) -> Option<String> {
        Some(names.join(",")).filter(|line| self.is_header(line))
    }

    /// Finds the key, algorithm and time among the header's names.
    fn lay_out(&self, header: &mut Header) -> Result<(), String>;

    fn rule(&self, column: &str) -> Rule;

    /// Whether a line below the header is meant as an entry, however damaged.
    fn is_entry(&self, _line: &str, _delimiter: u8) -> bool {
        true
    }

    /// The name and value on a line of the version stamp.
    fn stamp_in(&self, _line: &str) -> Option<(String, String)> {
        None
    }

    fn stamp_line(&self, name: &str, value: &str) -> String {
        format!("{name}: {value}")
    }

    /// Of several stamps in one file.
    fn last_stamp_counts(&self) -> bool {
        false
    }

    /// Whether a header stands once at the top; else before each entry, if at all.
    fn has_one_header(&self) -> bool {
        true
    }

    fn repeats_header(&self) -> bool {
        false
    }

    fn indent(&self) -> &'static str {
        ""
    }

    fn knows_quotes(&self) -> bool {
        false
    }

    fn knows_comments(&self) -> bool {
        false
    }

    fn ignores_extra_cells(&self) -> bool {
        false
    }

    fn duplicate_effect(&self) -> Effect {
        Effect::Shadowed
    }

    /// What goes wrong at a line because of how the file is laid out or saved.
    fn line_fault(&self, cache: &Cache, index: usize) -> Option<Fault>;

    /// What goes wrong because of an entry's cells.
    fn row_fault(&self, row: &Row<'_>) -> Option<Fault>;

    /// hipblaslt-bench's flags for the entry's problem, or why there are none.
    fn problem_flags(&self, row: &Row<'_>) -> Result<String, String>;

    /// The entry's hipBLASLt solution index, if it has one.
    fn solution<'a>(&self, entry: &'a Record) -> Option<&'a str>;

    /// Writes a measurement into an entry of `cache`.
    fn apply(&self, measured: &Measured<'_>, entry: &mut Record, cache: &Cache);
}

impl dyn Format {
    pub fn stamp_lines(&self, stamp: &Stamp) -> Vec<String> {
        stamp.iter().map(|(name, value)| self.stamp_line(name, value)).collect()
    }

    pub fn is(&self, other: &dyn Format) -> bool {
        self.consumer() == other.consumer()
    }
}

/// Whether `line` has cells with all of these names, in any letter case.
fn has_columns(line: &str, wanted: &[&str]) -> bool {
    // Entries are told at once, by a cell that starts with a digit.
    if line.as_bytes().windows(2).any(|pair| row::DELIMITERS.contains(&pair[0]) && pair[1].is_ascii_digit()) {
        return false;
    }
    let cells = row::split(line, row::delimiter_of(line), usize::MAX);
    wanted.iter().all(|name| cells.iter().any(|cell| cell.value.eq_ignore_ascii_case(name)))
}

/// Sets those of the columns that `entry` has, since a reader may count its columns.
fn replace_present(entry: &mut Record, changes: impl IntoIterator<Item = (&'static str, Option<String>)>) {
    for (name, value) in changes {
        if let Some(value) = value.filter(|_| entry.get(name).is_some()) {
            entry.set_text(name, &value);
        }
    }
}
