//! Finds where the records of an input start, and how they are written.
//!
//! The first row is the header unless the rows below it show that it is a title.

use anyhow::{Result, bail};
use input::Input;

use super::head::{Head, Row};
use super::header::{is_case_header, is_number, known_field, names_measurement};
use super::json::parse_json;
use crate::dialect::DELIMITERS;
use crate::dialect::cells::split_row;
use crate::field;
use crate::limits::check_header_size;
use crate::record::Record;

/// How many rows may stand above the header.
const TITLE_LIMIT: usize = 20;

#[derive(Clone, Copy)]
pub enum Layout {
    JsonLines,
    Csv { delimiter: u8 },
}

/// Whether `line` can only be the start of records: a JSON object with `case`, or a header with it.
pub fn is_record_start(line: &[u8]) -> bool {
    let mut record = Record::default();
    if parse_json(line, &mut record).is_ok() {
        return record.get(field::CASE).is_some();
    }
    DELIMITERS.into_iter().any(|delimiter| {
        let mut cells = split_row(line, delimiter);
        if cells.is_empty() {
            // A quoted name may go on in the next line.
            cells = split_row(&[line, b"\""].concat(), delimiter);
        }
        cells.len() > 1 && is_case_header(&cells)
    })
}

/// Leaves `input` at its header or first record.
pub fn detect(input: &mut Input<'_>) -> Result<Layout> {
    let mut head = Head::default();
    let mut found = None;
    // No more is read than is needed, since the writer of a pipe may wait for an answer to its first record.
    while found.is_none() && head.rows.len() <= TITLE_LIMIT && head.read_row(input)? {
        let last = head.rows.len() - 1;
        found = certain_layout(&head.rows, last).map(|layout| (last, layout));
    }
    let rows = &head.rows;
    let (start, layout) =
        found.or_else(|| case_header_under_title(rows)).unwrap_or_else(|| other_layout(rows));
    if let (Layout::Csv { delimiter }, Some(header)) = (layout, rows.get(start)) {
        check_header_size(header.text.len()).map_err(|cause| input.error(header.line, cause))?;
        check_is_not_data(header, delimiter, input)?;
    }
    if start > 0 {
        cli::note!(
            "{}:{}: taking \"{}\" as a title; the records start at line {}",
            input.name(),
            rows[0].line,
            cli::excerpt(&String::from_utf8_lossy(&rows[0].text), 40),
            rows[start].line
        );
    }
    head.put_back(start, input);
    Ok(layout)
}

/// The layout, if the row at `index` is a JSON record, or a header with `case` that cannot be a row of data.
fn certain_layout(rows: &[Row], index: usize) -> Option<Layout> {
    let text = rows[index].text.trim_ascii();
    let opens_json = text.starts_with(b"{") || text == b"[" || text.starts_with(b"[{");
    if opens_json && (index == 0 || parse_json(text, &mut Record::default()).is_ok()) {
        return Some(Layout::JsonLines);
    }
    let (delimiter, cells) = case_header(&rows[index])?;
    let could_be_data = header_above(&rows[..index], delimiter, cells.len()).is_some();
    (!could_be_data).then_some(Layout::Csv { delimiter })
}

/// The delimiter with which `row` could be a header that has the case column, and its cells.
fn case_header(row: &Row) -> Option<(u8, Vec<String>)> {
    let mut splits = DELIMITERS.into_iter().map(|delimiter| (delimiter, row.cells(delimiter)));
    splits.find(|(_, cells)| is_case_header(cells))
}

/// The first of `rows` that could be the header of a table with `width` columns.
fn header_above(rows: &[Row], delimiter: u8, width: usize) -> Option<usize> {
    rows.iter().position(|row| {
        let cells = row.cells(delimiter);
        cells.len() == width && count_filled(&cells) >= width.min(2) && !has_number(&cells)
    })
}

/// A header with `case` under a title that has as many cells, such as `Nightly results, week 12`.
fn case_header_under_title(rows: &[Row]) -> Option<(usize, Layout)> {
    for (index, row) in rows.iter().enumerate() {
        let Some((delimiter, cells)) = case_header(row) else { continue };
        let title = header_above(&rows[..index], delimiter, cells.len())?;
        let is_under_title = title + 1 == index;
        let has_only_known_names = cells.len() > 1 && cells.iter().all(|cell| known_field(cell).is_some());
        let mut numeric = numeric_columns(&rows[index + 1..], delimiter, cells.len()).into_iter();
        let heads_numbers = numeric.any(|column| is_under_title || names_measurement(&cells[column]));
        if heads_numbers || (is_under_title && has_only_known_names) {
            return Some((index, Layout::Csv { delimiter }));
        }
    }
    None
}

/// The layout of a table without the case column. Rows of one cell are titles if a table follows them.
fn other_layout(rows: &[Row]) -> (usize, Layout) {
    for (index, row) in rows.iter().enumerate() {
        let below = &rows[index + 1..];
        let delimiter = best_delimiter(row, below.first());
        let cells = row.cells(delimiter);
        if count_filled(&cells) > 1 {
            if index == 0 || is_header_under_title(&rows[0], &cells, below, delimiter) {
                return (index, Layout::Csv { delimiter });
            }
            break;
        }
        if has_number(&cells) {
            break;
        }
    }
    (0, if rows.is_empty() { Layout::JsonLines } else { Layout::Csv { delimiter: b',' } })
}

/// The delimiter that gives `header` most names, preferring those under which the `next` row fits it.
fn best_delimiter(header: &Row, next: Option<&Row>) -> u8 {
    let merit = |&delimiter: &u8| {
        let cells = header.cells(delimiter);
        let names = count_filled(&cells);
        (names > 1 && next.is_some_and(|next| fits(next, delimiter, cells.len())), names)
    };
    DELIMITERS.into_iter().rev().max_by_key(merit).unwrap_or(b',')
}

/// Whether `cells` head the rows `below`, rather than being a value of the one column that `title` names.
fn is_header_under_title(title: &Row, cells: &[String], below: &[Row], delimiter: u8) -> bool {
    let Some(next) = below.first() else { return false };
    if has_number(cells) || !fits(next, delimiter, cells.len()) {
        return false;
    }
    // With no comma in it the file is also a well-formed table of one column, so there must be a further sign.
    let is_one_word = title.text.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
    delimiter == b','
        || !is_one_word
        || next.is_too_long_for_header()
        || !numeric_columns(below, delimiter, cells.len()).is_empty()
}

/// Refuses a table without a header, whose first row would be lost as the names of its columns.
fn check_is_not_data(header: &Row, delimiter: u8, input: &Input<'_>) -> Result<()> {
    let cells = header.cells(delimiter);
    let numbers: Vec<&String> = cells.iter().filter(|cell| is_number(cell)).collect();
    let is_never_a_value = |cell: &String| field::same_name(cell, field::CASE) || names_measurement(cell);
    if numbers.is_empty() || cells.iter().any(is_never_a_value) {
        return Ok(());
    }
    let row = cli::excerpt(&String::from_utf8_lossy(&header.text), 40);
    if numbers.len() == count_filled(&cells) || numbers.iter().any(|number| number.contains(['.', ','])) {
        bail!(
            input.error(
                header.line,
                format!("\"{row}\" is a row of data; add a header that names the columns")
            )
        );
    }
    // Sizes and years do name columns.
    cli::note!(
        "{}",
        input.error(header.line, format!("taking \"{row}\" as the header; if it is data, add one"))
    );
    Ok(())
}

fn fits(row: &Row, delimiter: u8, width: usize) -> bool {
    row.is_too_long_for_header() || row.cells(delimiter).len() == width
}

/// The columns, of the first `width`, in which the first value that `rows` have is a number.
fn numeric_columns(rows: &[Row], delimiter: u8, width: usize) -> Vec<usize> {
    let table: Vec<Vec<String>> = rows.iter().map(|row| row.cells(delimiter)).collect();
    let is_numeric = |&column: &usize| {
        let mut values = table.iter().filter_map(|cells| cells.get(column));
        values.find(|value| !value.is_empty()).is_some_and(|value| is_number(value))
    };
    (0..width).filter(is_numeric).collect()
}

fn count_filled(cells: &[String]) -> usize {
    cells.iter().filter(|cell| !cell.is_empty()).count()
}

fn has_number(cells: &[String]) -> bool {
    cells.iter().any(|cell| is_number(cell))
}
