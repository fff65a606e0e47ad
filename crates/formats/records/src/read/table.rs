//! CSV rows as records.

use anyhow::Result;
use input::Input;

use super::BadRecord;
use super::cells::Cells;
use super::decimal_mark::DecimalMarks;
use super::layout::{check_header_size, names_case};
use crate::{Record, Value, field, spreadsheet};

const NOT_UTF8: &str = "the row is not UTF-8; save the file as UTF-8";

struct Column {
    name: String,
    is_named: bool,
    is_text: bool,
    is_measurement: bool,
}

pub struct Table {
    cells: Cells,
    columns: Vec<Column>,
    metric: Option<String>,
    /// The header has spaces around its names, so those around cells are not content either.
    is_padded: bool,
    /// `None` where the comma separates cells, and so is never a decimal mark.
    marks: Option<DecimalMarks>,
}

impl Table {
    /// Reads the header, at which `input` stands.
    pub fn open(input: &mut Input<'_>, delimiter: u8, metric: Option<&str>) -> Result<Self> {
        let mut table = Self {
            cells: Cells::new(delimiter),
            columns: Vec::new(),
            metric: metric.map(str::to_owned),
            is_padded: false,
            marks: (delimiter != b',').then(DecimalMarks::default),
        };
        table.cells.advance(input)?;
        table.take_header().map_err(|cause| input.error(table.line(), cause))?;
        Ok(table)
    }

    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().filter(|column| column.is_named).map(|column| column.name.as_str())
    }

    pub fn line(&self) -> u64 {
        self.cells.line()
    }

    pub fn read(&mut self, input: &mut Input<'_>, record: &mut Record) -> Result<bool> {
        while self.cells.advance(input)? {
            if self.is_filler() {
                continue;
            }
            if self.is_another_header() {
                self.take_header().map_err(|cause| input.error(self.line(), cause))?;
                continue;
            }
            return self
                .fill(record)
                .map(|()| true)
                .map_err(|cause| BadRecord::at(input, self.line(), cause));
        }
        match self.marks.as_mut().and_then(DecimalMarks::take_doubt) {
            Some((line, cause)) => Err(BadRecord::at(input, line, cause)),
            None => Ok(false),
        }
    }

    /// A blank row, or a `#` comment that cannot be taken for a row.
    fn is_filler(&self) -> bool {
        let is_comment = || self.cells.iter().next().flatten().is_some_and(|cell| cell.starts_with('#'));
        self.cells.iter().all(|cell| cell.is_some_and(|cell| cell.trim().is_empty()))
            || (self.cells.len() == 1 && self.columns.len() > 1 && is_comment())
    }

    /// Files joined by `cat` bring their headers along, perhaps with other columns.
    fn is_another_header(&self) -> bool {
        let cells = || self.cells.iter().flatten().map(|cell| cell.trim_start_matches('\u{feff}').trim());
        let names_other = |cell: &str| {
            !names_case(cell)
                && (field::known(cell).is_some()
                    || field::MIOPEN_ALIASES.iter().any(|(alias, _)| *alias == cell))
        };
        let is_repeat = self.columns.len() > 1 && cells().eq(self.columns());
        // Nearly every cell shows by its first byte that it is not `case` or `Driver`.
        let could_name_case = |cell: &str| {
            cell.bytes().next().is_some_and(|byte| !byte.is_ascii_graphic() || b"cCdD".contains(&byte))
        };
        is_repeat
            || (self.cells.iter().flatten().any(could_name_case)
                && cells().any(names_case)
                && cells().any(names_other))
    }

    fn take_header(&mut self) -> Result<(), String> {
        let cells: Vec<&str> = self.cells.iter().collect::<Option<_>>().ok_or(NOT_UTF8)?;
        check_header_size(cells.iter().map(|cell| cell.len()).sum())?;
        self.is_padded = cells.iter().any(|cell| cell.trim().len() < cell.len());
        let names: Vec<&str> = cells.iter().map(|cell| cell.trim_start_matches('\u{feff}').trim()).collect();
        let has = |wanted: &str| names.iter().any(|name| field::same_name(name, wanted));
        let is_miopen = field::MIOPEN_ALIASES[..2].iter().all(|(alias, ours)| has(alias) && !has(ours));
        self.columns.clear();
        for (index, &spelling) in names.iter().enumerate() {
            let alias = field::MIOPEN_ALIASES
                .iter()
                .find(|(alias, _)| is_miopen && field::same_name(alias, spelling));
            let name = match alias.map(|(_, ours)| *ours).or_else(|| field::known(spelling)) {
                Some(known) => known.to_owned(),
                None if spelling.is_empty() => format!("column_{}", index + 1),
                None => spreadsheet::unguard(spelling).unwrap_or(spelling).to_owned(),
            };
            if self.columns.iter().any(|column| column.name == name) {
                return Err(format!("the header has the column \"{}\" twice", cli::excerpt(&name, 40)));
            }
            let is_metric = self.metric.as_ref().is_some_and(|metric| field::same_name(metric, &name));
            let is_measurement = is_metric || field::is_measurement(&name);
            self.columns.push(Column {
                is_text: field::is_text(&name),
                name,
                is_named: !spelling.is_empty(),
                is_measurement,
            });
        }
        Ok(())
    }

    fn fill(&mut self, record: &mut Record) -> Result<(), String> {
        let (found, wanted) = (self.cells.len(), self.columns.len());
        // A header that ends in a delimiter asks for no more cells.
        let is_short = self.columns.iter().skip(found).any(|column| column.is_named);
        if is_short || found > wanted {
            let hint = if is_short { "" } else { " (a delimiter in text needs quotes; decimals take \".\")" };
            return Err(format!("the row has {found} fields, but the header has {wanted}{hint}"));
        }
        for (column, cell) in self.columns.iter().zip(self.cells.iter()) {
            let cell = cell.ok_or(NOT_UTF8)?;
            let cell = if self.is_padded || column.is_measurement { cell.trim() } else { cell };
            let marks = self.marks.as_mut().filter(|_| column.is_measurement);
            if let Some(text) = spreadsheet::unguard(cell) {
                record.push(&column.name, Value::text(text));
            } else if let Some(number) = marks.and_then(|marks| marks.convert(cell, self.cells.line())) {
                record.push(&column.name, Value::infer(&column.name, &number));
            } else if !cell.is_empty() {
                let value = if column.is_text { Value::text(cell) } else { Value::untyped(cell) };
                record.push(&column.name, value);
            }
        }
        Ok(())
    }
}
