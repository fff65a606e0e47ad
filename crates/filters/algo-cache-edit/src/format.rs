//! What must be known of a cache format, and the helpers that the formats share.

use records::{Record, dialect};

use crate::cache::Cache;
use crate::consumer::Consumer;
use crate::fault::{Effect, Fault};
use crate::header::Header;
use crate::row::Row;
use crate::rule::Rule;

/// What hipblaslt-bench found for an entry.
pub struct Measured<'a> {
    pub solution: Option<&'a str>,
    pub time_ms: &'a str,
    /// The record in the middle of those for this solution.
    pub record: &'a Record,
}

pub trait Format: Sync {
    /// The program that reads the format.
    fn consumer(&self) -> &'static Consumer;

    /// Whether `line` is a header of this format.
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

    /// The values that a column takes, by its name in lower case.
    fn rule(&self, column: &str) -> Rule;

    /// The header that `line` holds, with its rules and key.
    fn parse_header(&self, line: &str) -> Result<Header, String> {
        let mut header = Header::parse(self.consumer(), line)?;
        header.rules = header.names.iter().map(|name| self.rule(&name.to_lowercase())).collect();
        self.lay_out(&mut header)?;
        Ok(header)
    }

    /// Whether a line below the header is meant as an entry, however damaged.
    fn is_entry(&self, _line: &str, _delimiter: u8) -> bool {
        true
    }

    /// The name and value on a line of the version stamp.
    fn stamp_in(&self, _line: &str) -> Option<(String, String)> {
        None
    }

    /// A line of the version stamp, as the consumer writes it.
    fn stamp_line(&self, name: &str, value: &str) -> String {
        format!("{name}: {value}")
    }

    /// What goes wrong because of a second entry of one key, if anything does.
    fn duplicate_effect(&self, _first: &Row<'_>, _second: &Row<'_>) -> Option<Effect> {
        Some(Effect::Shadowed)
    }

    /// When a second entry of one key is used all the same, as the end of a message.
    fn duplicate_exception(&self) -> &'static str {
        ""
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

/// Whether `line` has cells with all of these names, in any letter case.
pub fn has_columns(line: &str, wanted: &[&str]) -> bool {
    // A line with a cell that starts with a digit is an entry, and need not be split.
    if line
        .as_bytes()
        .windows(2)
        .any(|pair| dialect::DELIMITERS.contains(&pair[0]) && pair[1].is_ascii_digit())
    {
        return false;
    }
    dialect::header_delimiter(line, wanted).is_some()
}

/// Sets those of the columns that `entry` has, since a reader may count its columns.
pub fn replace_present(
    entry: &mut Record,
    changes: impl IntoIterator<Item = (&'static str, Option<String>)>,
) {
    for (name, value) in changes {
        if let Some(value) = value.filter(|_| entry.get(name).is_some()) {
            entry.set_text(name, &value);
        }
    }
}
