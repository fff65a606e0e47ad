//! CSV rows as records.

use anyhow::{Result, bail};
use input::Input;

use super::header::{self, RowKind};
use crate::dialect::cells::Cells;
use crate::dialect::{DecimalMarks, with_decimal_point};
use crate::error::BadRecord;
use crate::limits::check_header_size;
use crate::record::{Record, Value};
use crate::{field, spreadsheet};

const NOT_UTF8: &str = "the row is not UTF-8; save the file as UTF-8";
const UNCLEAR_ROW: &str = "this row could be data or the header of another table; give the tables as separate files, or use JSON lines";

struct Column {
    name: String,
    /// The name as the header has it, which is empty for an unnamed column.
    spelling: String,
    is_text: bool,
    is_measurement: bool,
    /// The number by which `Table::marks` knows the column, if it may hold numbers.
    marks_column: Option<usize>,
}

pub struct Table {
    cells: Cells,
    columns: Vec<Column>,
    metrics: Vec<String>,
    /// The header has spaces around its names, so those around cells are not content either.
    is_padded: bool,
    /// The decimal marks seen so far, or `None` where the comma separates cells, and so is never a decimal mark.
    marks: Option<DecimalMarks>,
}

impl Table {
    /// Reads the header, at which `input` stands.
    pub fn open(input: &mut Input<'_>, delimiter: u8, metrics: &[&str]) -> Result<Self> {
        let mut table = Self {
            cells: Cells::new(delimiter),
            columns: Vec::new(),
            metrics: metrics.iter().map(|&metric| metric.into()).collect(),
            is_padded: false,
            marks: DecimalMarks::for_delimiter(delimiter),
        };
        table.cells.advance(input)?;
        table.take_header().map_err(|cause| input.error(table.line(), cause))?;
        Ok(table)
    }

    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().filter(|column| !column.spelling.is_empty()).map(|column| column.name.as_str())
    }

    pub fn line(&self) -> u64 {
        self.cells.line()
    }

    pub fn read(&mut self, input: &mut Input<'_>, record: &mut Record) -> Result<bool> {
        while self.cells.advance(input)? {
            if self.is_filler() {
                continue;
            }
            match self.kind_of_row() {
                RowKind::Data => {
                    self.fill(record).map_err(|cause| BadRecord::at(input, self.line(), cause))?;
                    return Ok(true);
                }
                RowKind::Header => self.take_header().map_err(|cause| input.error(self.line(), cause))?,
                RowKind::Unclear => bail!(input.error(self.line(), UNCLEAR_ROW)),
            }
        }
        match self.marks.as_mut().and_then(DecimalMarks::take_ambiguity) {
            Some(ambiguity) => Err(BadRecord::at(input, ambiguity.line, &ambiguity)),
            None => Ok(false),
        }
    }

    /// Whether the row is blank, or a `#` comment that cannot be taken for a row.
    fn is_filler(&self) -> bool {
        let is_comment = || self.cells.iter().next().flatten().is_some_and(|cell| cell.starts_with('#'));
        self.cells.iter().all(|cell| cell.is_some_and(|cell| cell.trim().is_empty()))
            || (self.cells.len() == 1 && self.columns.len() > 1 && is_comment())
    }

    fn kind_of_row(&self) -> RowKind {
        let cells = || self.cells.iter().map(|cell| header::name_in(cell.unwrap_or_default()));
        let repeats_header = self.columns.len() > 1
            && self.cells.len() == self.columns.len()
            && cells()
                .zip(&self.columns)
                .all(|(cell, column)| cell == column.spelling || cell == column.name);
        if repeats_header {
            return RowKind::Header;
        }
        if !self.cells.iter().flatten().any(header::names_case) {
            return RowKind::Data;
        }
        let names: Vec<&str> = self.columns.iter().map(|column| column.name.as_str()).collect();
        header::kind_of_row(&cells().collect::<Vec<_>>(), &names)
    }

    fn take_header(&mut self) -> Result<(), String> {
        let cells: Vec<&str> = self.cells.iter().collect::<Option<_>>().ok_or(NOT_UTF8)?;
        check_header_size(cells.iter().map(|cell| cell.len()).sum())?;
        self.is_padded = cells.iter().any(|cell| cell.trim().len() < cell.len());
        let names: Vec<&str> = cells.iter().map(|cell| header::name_in(cell)).collect();
        let known = if header::is_test_perf_header(&names) { header::known_field } else { field::known };
        self.columns.clear();
        for (index, &spelling) in names.iter().enumerate() {
            // A spreadsheet's cell may wrap between the words of a name.
            let name = match known(&spelling.replace("\r\n", " ").replace('\n', " ")) {
                Some(known) => known.to_owned(),
                None if spelling.is_empty() => format!("column_{}", index + 1),
                None => spreadsheet::unguard(spelling).unwrap_or(spelling).to_owned(),
            };
            if self.columns.iter().any(|column| column.name == name) {
                return Err(format!("the header has the column \"{}\" twice", cli::excerpt(&name, 40)));
            }
            let is_metric = self.metrics.iter().any(|metric| field::same_name(metric, &name));
            let is_measurement = is_metric || field::is_measurement(&name);
            let is_text = field::is_text(&name);
            let marks_column = match &mut self.marks {
                Some(marks) if is_measurement || !is_text => Some(marks.column(&name, is_measurement)),
                _ => None,
            };
            self.columns.push(Column {
                name,
                spelling: spelling.into(),
                is_text,
                is_measurement,
                marks_column,
            });
        }
        Ok(())
    }

    fn fill(&mut self, record: &mut Record) -> Result<(), String> {
        let (found, wanted) = (self.cells.len(), self.columns.len());
        // A header that ends in a delimiter asks for no more cells.
        let is_short = self.columns.iter().skip(found).any(|column| !column.spelling.is_empty());
        if is_short || found > wanted {
            let hint = if is_short { "" } else { " (a delimiter in text needs quotes; decimals take \".\")" };
            return Err(format!("the row has {found} fields, but the header has {wanted}{hint}"));
        }
        for (column, cell) in self.columns.iter().zip(self.cells.iter()) {
            let cell = cell.ok_or(NOT_UTF8)?;
            let cell = if self.is_padded || column.is_measurement { cell.trim() } else { cell };
            if let (Some(marks), Some(marks_column)) = (&mut self.marks, column.marks_column) {
                marks.observe(marks_column, cell, self.cells.line());
            }
            if let Some(text) = spreadsheet::unguard(cell) {
                record.push(&column.name, Value::text(text));
            } else if column.is_measurement
                && self.marks.is_some()
                && let Some(number) = with_decimal_point(cell)
            {
                record.push(&column.name, Value::infer(&column.name, &number));
            } else if !cell.is_empty() {
                let value = if column.is_text { Value::text(cell) } else { Value::untyped(cell) };
                record.push(&column.name, value);
            }
        }
        Ok(())
    }
}
