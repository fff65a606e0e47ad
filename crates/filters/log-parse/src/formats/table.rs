//! A CSV table that stands somewhere in a log.

use std::cell::RefCell;

use records::Status;
use records::dialect::{self, Ambiguity, DecimalMarks};

use crate::parser::Found;

pub struct Header {
    delimiter: u8,
    pub names: Vec<String>,
    /// What the rows so far have shown about the decimal mark.
    marks: Option<RefCell<DecimalMarks>>,
}

/// A row of a table, with the names of its columns.
pub struct Row<'a> {
    pub names: &'a [String],
    pub cells: Vec<String>,
}

impl Header {
    /// `line` as a header, if it has all of the columns `wanted`.
    pub fn parse(line: &str, wanted: &[&str]) -> Option<Self> {
        // A line that starts with a bar belongs to a table that is drawn for people.
        if line.trim_start().starts_with('|') {
            return None;
        }
        let delimiter = dialect::header_delimiter(line, wanted)?;
        let marks = DecimalMarks::for_delimiter(delimiter).map(RefCell::new);
        Some(Self { delimiter, names: records::split_row(line.as_bytes(), delimiter), marks })
    }

    /// `line` as a row, if it has three cells or as many as the header; other text is likely the program's own.
    pub fn row(&self, line: &str) -> Option<Row<'_>> {
        if !line.as_bytes().contains(&self.delimiter) {
            return None;
        }
        let mut cells = records::split_row(line.trim_matches(' ').as_bytes(), self.delimiter);
        if cells.len() < self.names.len().min(3) || cells.iter().all(String::is_empty) {
            return None;
        }
        if let Some(marks) = &self.marks {
            self.read_decimals(&mut marks.borrow_mut(), &mut cells);
        }
        Some(Row { names: &self.names, cells })
    }

    /// Gives numbers a decimal point. A log is read as it comes, so only this row and the earlier ones can
    /// settle a value such as `1,234`. If they do not, its cell gets both readings and is no longer a number.
    fn read_decimals(&self, marks: &mut DecimalMarks, cells: &mut [String]) {
        for (name, cell) in self.names.iter().zip(&*cells) {
            let column = marks.column(name, true);
            marks.observe(column, cell, 0);
        }
        let is_settled = marks.take_ambiguity().is_none();
        for cell in cells {
            if !is_settled && let Some(ambiguity) = Ambiguity::of(cell, 0) {
                *cell = format!("{cell} (could be {})", ambiguity.readings());
            } else if let Some(number) = dialect::with_decimal_point(cell) {
                *cell = number;
            }
        }
    }
}

impl Row<'_> {
    /// The cell under `name`, or nothing.
    pub fn get(&self, name: &str) -> &str {
        self.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map_or("", |(_, cell)| cell)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.names.iter().map(String::as_str).zip(self.cells.iter().map(String::as_str))
    }

    /// The failure of a row that has too few or too many cells, whose numbers could be any column's.
    pub fn damage(&self) -> Option<Found> {
        let (found, wanted) = (self.cells.len(), self.names.len());
        if found == wanted {
            return None;
        }
        let reason =
            format!("a row has {found} fields, but its header has {wanted}: {}", self.cells.join(","));
        Some(Found::failure(None, Status::Incomplete, &reason))
    }
}
