//! The table of `triton.testing.perf_report`, as it is printed or saved: first the sizes, then a column for
//! each provider.

use records::{Record, field, number};

use super::units;
use crate::parser::{Format, Found, Parse};

pub const FORMAT: Format = Format::text::<Parser>("triton");

/// Unless the user has named the format, a CSV must have this many decimals, as Triton's have.
const SAVED_DECIMALS: usize = 6;

#[derive(Default)]
pub struct Parser {
    is_expected: bool,
    /// The plot's name, from the line above the header.
    title: Option<String>,
    table: Option<Table>,
}

struct Table {
    title: Option<String>,
    /// The CSV's delimiter. A printed table has none, and numbers its rows.
    delimiter: Option<u8>,
    columns: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Parse for Parser {
    fn line(&mut self, line: &str, found: &mut Vec<Found>) -> bool {
        let line = line.trim_end().trim_end_matches([',', ';']);
        if line.is_empty() {
            return false;
        }
        if let Some(table) = &mut self.table
            && let Some(row) = table.row(line)
        {
            table.rows.push(row);
            return false;
        }
        self.finish(found);
        self.table = self.header(line);
        self.title = line.strip_suffix(':').map(str::to_owned);
        // Nothing here is certainly Triton's, so the other formats see the line too.
        false
    }

    fn expect(&mut self) {
        self.is_expected = true;
    }

    fn finish(&mut self, found: &mut Vec<Found>) {
        if let Some(table) = self.table.take().filter(|table| self.is_expected || table.has_tritons_digits())
        {
            table.add_results(found);
        }
    }
}

impl Parser {
    fn header(&mut self, line: &str) -> Option<Table> {
        let title = self.title.take();
        if title.is_some() && line.starts_with("   ") {
            return Some(Table { title, delimiter: None, columns: printed_cells(line), rows: Vec::new() });
        }
        if !self.is_expected && !line.trim_end_matches('"').ends_with(')') {
            return None;
        }
        let delimiter = records::dialect::delimiter_of(line);
        let columns = records::split_row(input::without_mark(line).as_bytes(), delimiter);
        let is_header = columns.len() > 1 && unit_of(&columns[0]).is_none();
        is_header.then(|| Table { title: None, delimiter: Some(delimiter), columns, rows: Vec::new() })
    }
}

impl Table {
    fn row(&self, line: &str) -> Option<Vec<String>> {
        let mut cells = match self.delimiter {
            Some(b',') => records::split_row(line.as_bytes(), b','),
            // Triton writes no separator of thousands, so a comma can only be a spreadsheet's decimal mark.
            Some(delimiter) => records::split_row(line.replace(',', ".").as_bytes(), delimiter),
            None => {
                let mut words = line.split_whitespace();
                words.next().filter(|index| *index == self.rows.len().to_string())?;
                words.map(str::to_owned).collect()
            }
        };
        let ends_in_number = cells.last().is_some_and(|last| last.parse::<f64>().is_ok());
        // A saved table leaves a cell empty where the result is not a number.
        if self.delimiter.is_some() && (2..self.columns.len()).contains(&cells.len()) {
            cells.resize(self.columns.len(), String::new());
        }
        (cells.len() == self.columns.len() && cells.len() > 1 && ends_in_number).then_some(cells)
    }

    fn has_tritons_digits(&self) -> bool {
        let has_them = |cell: &String| {
            cell.split_once('.').is_some_and(|(_, decimals)| decimals.len() == SAVED_DECIMALS)
        };
        self.delimiter.is_none() || self.rows.iter().any(|row| row.last().is_some_and(has_them))
    }

    /// Releases that print no units leave only the values to tell: a size is a whole number or a word.
    fn first_provider(&self) -> usize {
        let has_fraction = |column: &usize| {
            self.rows
                .iter()
                .any(|row| number::to_f64(&row[*column]).is_some_and(|value| value.fract() != 0.0))
        };
        let mut columns = 1..self.columns.len();
        let with_unit = columns.clone().find(|&column| unit_of(&self.columns[column]).is_some());
        with_unit.or_else(|| columns.find(has_fraction)).unwrap_or(self.columns.len() - 1)
    }

    fn add_results(&self, found: &mut Vec<Found>) {
        let first = self.first_provider();
        for row in &self.rows {
            let sizes = self.columns.iter().zip(row).take(first).map(|(name, cell)| {
                format!(
                    "{name}={}",
                    number::to_f64(cell).map_or_else(|| cell.clone(), |size| size.to_string())
                )
            });
            let sizes = sizes.collect::<Vec<_>>().join(" ");
            for (column, cell) in self.columns.iter().zip(row).skip(first) {
                let (provider, unit) = unit_of(column).unwrap_or((column, ""));
                let words = self.title.iter().map(String::as_str).chain([provider, &sizes]);
                found.push(Found::named(words.collect::<Vec<_>>().join(" "), record(cell, unit)));
            }
        }
    }
}

/// Names may hold single spaces, and columns lie at least two apart.
fn printed_cells(line: &str) -> Vec<String> {
    line.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).map(str::to_owned).collect()
}

/// Splits `Triton (GB/s)` into the provider and the unit.
fn unit_of(column: &str) -> Option<(&str, &str)> {
    column.strip_suffix(')')?.rsplit_once(" (")
}

fn record(value: &str, unit: &str) -> Record {
    let mut record = Record::default();
    let time_unit = unit.split([' ', '(', ')']).find(|word| units::time_power(word).is_some());
    if let Some(unit) = time_unit {
        units::set_time(&mut record, field::TIME_MS, value, unit);
    } else if number::to_f64(value).is_none() {
        record.fail(records::Status::Failed, &format!("the result \"{value}\" is not a number"));
    } else {
        let (name, power) = match unit.to_lowercase().as_str() {
            "gb/s" | "gbps" => ("bytes_per_second".to_owned(), 9),
            "tb/s" => ("bytes_per_second".to_owned(), 12),
            "gflops" | "gflop/s" => ("gflops".to_owned(), 0),
            "tflops" | "tflop/s" => ("gflops".to_owned(), 3),
            "" => ("value".to_owned(), 0),
            other => (units::counter_name(other), 0),
        };
        record.set_number(&name, number::shift(value, power).unwrap_or_default());
    }
    record
}
