//! Tells a header from a row of data.

use crate::{field, number};

/// What a row below the header is.
pub enum RowKind {
    Data,
    /// Files joined by `cat` bring their headers along, perhaps with other columns.
    Header,
    /// The row fits the table, and would also do as a header.
    Unclear,
}

/// A header's cell as a name.
pub fn name_in(cell: &str) -> &str {
    input::without_mark(cell).trim()
}

/// Whether `cell` is a number, with either decimal mark.
pub fn is_number(cell: &str) -> bool {
    number::is_json(cell) || number::is_json(&cell.replacen(',', ".", 1))
}

/// Our name for the field that `cell` names, in our spelling or test_perf.py's.
pub fn known_field(cell: &str) -> Option<&'static str> {
    let alias = field::MIOPEN_ALIASES.iter().find(|(alias, _)| field::same_name(alias, cell));
    alias.map(|(_, ours)| *ours).or_else(|| field::known(cell))
}

/// Whether `cell` names a measurement, such as `time_ms` or `gflops`.
pub fn names_measurement(cell: &str) -> bool {
    field::is_measurement(known_field(cell).unwrap_or(cell))
}

fn has_name(cells: &[impl AsRef<str>], name: &str) -> bool {
    cells.iter().any(|cell| field::same_name(cell.as_ref(), name))
}

/// Whether `cells` are the header of test_perf.py's file, which has `Driver` and `k_time`.
pub fn is_test_perf_header(cells: &[impl AsRef<str>]) -> bool {
    field::MIOPEN_ALIASES[..2].iter().all(|(alias, ours)| has_name(cells, alias) && !has_name(cells, ours))
}

/// Whether `cells` could be a header of records: they name the case column, and none is a number.
pub fn is_case_header(cells: &[impl AsRef<str>]) -> bool {
    (has_name(cells, field::CASE) || is_test_perf_header(cells))
        && !cells.iter().any(|cell| is_number(cell.as_ref()))
}

/// Whether `cell` is `case` or `Driver`. Nearly every cell shows by its first byte that it is neither.
pub fn names_case(cell: &str) -> bool {
    let could_start = |byte: u8| !byte.is_ascii_graphic() || b"cCdD".contains(&byte);
    let spellings = [field::CASE, field::MIOPEN_ALIASES[0].0];
    cell.bytes().next().is_some_and(could_start)
        && spellings.iter().any(|spelling| field::same_name(name_in(cell), spelling))
}

/// What `cells` are, in a table with these `columns`. A row that fits the table is data unless its own cells
/// show otherwise, since `host` and `device` are ordinary values as well as names of fields.
pub fn kind_of_row(cells: &[&str], columns: &[&str]) -> RowKind {
    let names_other_field = |cell: &&str| known_field(cell).is_some_and(|name| name != field::CASE);
    if !is_case_header(cells) || !cells.iter().any(names_other_field) {
        return RowKind::Data;
    }
    if cells.len() != columns.len() {
        return RowKind::Header;
    }
    let is_name = |cell: &&str| known_field(cell).is_some() || has_name(columns, cell);
    let is_case_a_name = match columns.iter().position(|column| *column == field::CASE) {
        Some(position) => is_name(&cells[position]),
        None => cells.iter().all(is_name),
    };
    let has_measurement_name = cells.iter().any(|cell| names_measurement(cell));
    let has_text_for_a_number =
        columns.iter().zip(cells).any(|(column, cell)| field::is_measurement(column) && !cell.is_empty());
    if has_text_for_a_number {
        return if is_case_a_name || has_measurement_name { RowKind::Header } else { RowKind::Data };
    }
    if !is_case_a_name || cells.contains(&"") {
        return RowKind::Data;
    }
    let repeated_names = cells.iter().filter(|cell| has_name(columns, cell)).count();
    if has_measurement_name || repeated_names > 1 { RowKind::Header } else { RowKind::Unclear }
}
