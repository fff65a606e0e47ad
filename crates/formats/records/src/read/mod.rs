//! Reading records from JSON lines or CSV, told apart by content.

mod head;
mod header;
mod json;
mod layout;
mod table;

use std::fmt;

use anyhow::Result;
use input::{Input, Line};

use crate::error::BadRecord;
use crate::record::{Kind, Record, Value};
use crate::version::FORMAT_VERSION;
use crate::{field, number};
pub use json::parse_json;
use layout::Layout;
pub use layout::is_record_start;
use table::Table;

/// A stream of records.
pub struct Reader<'a> {
    input: Input<'a>,
    line: Line,
    /// JSON lines have no table.
    table: Option<Table>,
}

impl<'a> Reader<'a> {
    /// Looks at the start of `input` to see how it is written.
    pub fn new(input: Input<'a>) -> Result<Self> {
        Self::with_metrics(input, &[])
    }

    /// Like [`Reader::new`], for a caller that will use the columns `metrics` as numbers.
    pub fn with_metrics(mut input: Input<'a>, metrics: &[&str]) -> Result<Self> {
        let table = match layout::detect(&mut input)? {
            Layout::JsonLines => None,
            Layout::Csv { delimiter } => Some(Table::open(&mut input, delimiter, metrics)?),
        };
        Ok(Self { input, line: Line::default(), table })
    }

    /// Reads the next record into `record`; false at the end.
    pub fn read(&mut self, record: &mut Record) -> Result<bool> {
        record.clear();
        let found = match &mut self.table {
            Some(table) => table.read(&mut self.input, record)?,
            None => self.read_json(record)?,
        };
        if found {
            check(record).map_err(|cause| self.error(cause))?;
        }
        Ok(found)
    }

    /// The columns of a CSV, empty ones too.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.table.iter().flat_map(Table::columns)
    }

    /// A [`BadRecord`] that names the file and line of the last record read.
    pub fn error(&self, cause: impl fmt::Display) -> anyhow::Error {
        BadRecord::at(&self.input, self.table.as_ref().map_or(self.line.number, Table::line), cause)
    }

    fn read_json(&mut self, record: &mut Record) -> Result<bool> {
        while self.input.read(&mut self.line)? {
            if !self.line.is_blank_or_comment() {
                parse_json(self.line.content(), record).map_err(|cause| self.error(cause))?;
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Checks the format's version, and that times are numbers.
fn check(record: &mut Record) -> Result<(), String> {
    if let Some(version) = record.text(field::FORMAT_VERSION)
        && !version.parse().is_ok_and(|version: u32| version <= FORMAT_VERSION)
    {
        return Err(format!(
            "the record has format version {version}; this release reads up to {FORMAT_VERSION}"
        ));
    }
    for name in [field::TIME_MS, field::WALL_MS] {
        match record.get(name) {
            None | Some(Value { kind: Kind::Number, .. }) => {}
            Some(Value { text, .. }) if text.trim().is_empty() => record.remove(name),
            Some(Value { text, .. }) => {
                let digits = number::to_json(text).ok_or_else(|| number::complaint(name, text))?.into_owned();
                record.set_number(name, digits);
            }
        }
    }
    Ok(())
}
