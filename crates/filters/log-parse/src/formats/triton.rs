//! The table of `triton.testing.perf_report`, as it is printed or saved: first the sizes, then a column for
//! each provider.

use records::{Record, Status, field, number};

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

#[derive(Default)]
struct Table {
    title: Option<String>,
    /// The CSV's delimiter. A printed table has none, and numbers its rows.
    delimiter: Option<u8>,
    columns: Vec<String>,
    rows: Vec<Vec<String>>,
    /// Whether pandas has printed a row of dots in place of some rows.
    is_shortened: bool,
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
        if let Some(table) = self.table.as_mut().filter(|table| table.is_row_of_dots(line)) {
            table.is_shortened = true;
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
            return Some(Table { title, columns: printed_cells(line), ..Table::default() });
        }
        if !self.is_expected && !line.trim_end_matches('"').ends_with(')') {
            return None;
        }
        let delimiter = records::dialect::delimiter_of(line);
        let columns = records::split_row(input::without_mark(line).as_bytes(), delimiter);
        let is_header = columns.len() > 1 && unit_of(&columns[0]).is_none();
        is_header.then(|| Table { delimiter: Some(delimiter), columns, ..Table::default() })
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
                let index = words.next()?.parse::<usize>().ok();
                index.filter(|&index| index == self.rows.len() || self.is_shortened)?;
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

    fn is_row_of_dots(&self, line: &str) -> bool {
        let are_dots = line.split_whitespace().all(|word| word.bytes().all(|byte| byte == b'.'));
        are_dots && !self.rows.is_empty() && line.split_whitespace().count() == self.columns.len() + 1
    }

    /// Whether what the last columns have in brackets is a unit, and not a part of a name as in `Torch (jit)`.
    fn has_units(&self) -> bool {
        let bracketed: Vec<&str> =
            self.columns.iter().filter_map(|column| Some(unit_of(column)?.1)).collect();
        let is_known = |unit: &&str| {
            time_unit(unit).is_some() || unit.contains('/') || unit.to_lowercase().ends_with("ps")
        };
        // Triton gives all providers the same unit.
        let is_shared = bracketed.len() > 1 && bracketed.iter().all(|unit| *unit == bracketed[0]);
        let is_alone =
            bracketed.len() == 1 && self.first_fraction().is_none_or(|first| first + 1 == self.columns.len());
        is_shared || is_alone || bracketed.last().is_some_and(is_known)
    }

    fn has_tritons_digits(&self) -> bool {
        let has_them = |cell: &String| {
            cell.split_once('.').is_some_and(|(_, decimals)| decimals.len() == SAVED_DECIMALS)
        };
        self.delimiter.is_none() || self.rows.iter().any(|row| row.last().is_some_and(has_them))
    }

    /// The first column that cannot be a size, which is a whole number or a word.
    fn first_fraction(&self) -> Option<usize> {
        let is_fraction = |cell: &str| number::to_f64(cell).is_some_and(|value| value.fract() != 0.0);
        (1..self.columns.len()).find(|&column| self.rows.iter().any(|row| is_fraction(&row[column])))
    }

    fn add_results(&self, found: &mut Vec<Found>) {
        let has_units = self.has_units();
        let with_unit =
            (1..self.columns.len()).find(|&column| has_units && unit_of(&self.columns[column]).is_some());
        // Releases that print no units leave only the values to tell where the providers begin.
        let first = with_unit.or(self.first_fraction()).unwrap_or(self.columns.len().saturating_sub(1));
        for row in &self.rows {
            let sizes = self.columns.iter().zip(row).take(first).map(|(name, cell)| {
                format!(
                    "{name}={}",
                    number::to_f64(cell).map_or_else(|| cell.clone(), |size| size.to_string())
                )
            });
            let sizes = sizes.collect::<Vec<_>>().join(" ");
            for (column, cell) in self.columns.iter().zip(row).skip(first) {
                let (provider, unit) = unit_of(column).filter(|_| has_units).unwrap_or((column, ""));
                let words = self.title.iter().map(String::as_str).chain([provider, &sizes]);
                found.push(Found::named(words.collect::<Vec<_>>().join(" "), record(cell, unit)));
            }
        }
        if self.is_shortened {
            let reason = "the table is shortened with \"...\"; read the CSV that save_path writes";
            found.push(Found::failure(self.title.clone(), Status::Incomplete, reason));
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

/// The unit of time in a label such as `Latency (ms)`. One that divides, as in `tokens / s`, makes a rate.
fn time_unit(label: &str) -> Option<&str> {
    let mut words = label.split([' ', '(', ')']).take_while(|word| !word.ends_with('/') && *word != "per");
    words.find(|word| units::time_power(word).is_some())
}

fn record(value: &str, unit: &str) -> Record {
    let mut record = Record::default();
    if let Some(unit) = time_unit(unit) {
        units::set_time(&mut record, field::TIME_MS, value, unit);
    } else if number::to_f64(value).is_none() {
        record.fail(Status::Failed, &format!("the result \"{value}\" is not a number"));
    } else {
        let (name, power) = match unit.to_lowercase().replace(" / ", "/").as_str() {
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
