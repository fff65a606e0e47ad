//! A header, and which of the lines after it are its rows.

use std::borrow::Cow;

use records::number;

use super::tool::Tool;
use crate::formats::table::{Header, Row};

/// The names of the time's column. rocBLAS's functions without sizes have the second.
pub const TIMES: [&str; 2] = ["us", "rocblas-us"];

/// Where the log stands in a table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    BeforeRows,
    AfterRow,
    /// Other text has come since the last row.
    AfterText,
}

pub struct Table {
    header: Header,
    /// Which candidate of a search its row is.
    pub number: Option<u32>,
    pub place: Place,
}

impl Table {
    /// The table that starts at `line`, if that is a header of `tool`.
    pub fn starting_at(tool: Tool, line: &str) -> Option<Self> {
        let numbered = line.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let names = numbered.map_or(line, |(_, rest)| rest.trim_start_matches(':'));
        let header = TIMES.iter().find_map(|time| Header::parse(names, &[time]))?;
        let has = |start: &str| header.names.iter().any(|name| name.to_lowercase().starts_with(start));
        // A function that counts neither flops nor bytes has no column with the tool's name.
        let is_ours = match tool {
            Tool::HipBlasLt => has("hipblaslt-"),
            Tool::RocBlas => has("rocblas-") || (!has("hipblaslt-") && (has("incx") || has("lda"))),
        };
        let number = numbered.and_then(|(number, _)| number.parse().ok());
        is_ours.then_some(Self { header, number, place: Place::BeforeRows })
    }

    /// `line` as a row, whole or damaged. The further it is from the header, the more it must look like one.
    pub fn row(&self, line: &str) -> Option<Row<'_>> {
        if line.starts_with("rocBLAS ") {
            return None;
        }
        let row = self.header.row(&with_lists_quoted(line))?;
        let cells = || row.iter().map(|(_, cell)| cell);
        let has_figures = || {
            cells().next().is_some_and(|first| !first.contains(' '))
                && cells().any(|cell| number::to_f64(cell).is_some())
        };
        let is_row = match self.place {
            Place::BeforeRows => true,
            Place::AfterRow => has_figures(),
            Place::AfterText => has_figures() && row.damage().is_none(),
        };
        is_row.then_some(row)
    }
}

/// A grouped GEMM has cells such as `(64,32)`, whose commas separate no columns.
fn with_lists_quoted(line: &str) -> Cow<'_, str> {
    if line.contains('(') && !line.contains('"') {
        line.replace('(', "\"(").replace(')', ")\"").into()
    } else {
        line.into()
    }
}
