//! The decimal mark of a table whose delimiter is not a comma.
//!
//! `0,5` can only be a half, but `1,234` and `1.900` may each hold a thousands separator. Such a value is read
//! as a decimal, and stands only if the rest of the table agrees.

use std::collections::HashMap;
use std::fmt;

use crate::number;

/// `cell` with a decimal point, if it is a number with a decimal comma.
pub fn with_decimal_point(cell: &str) -> Option<String> {
    let (whole, fraction) = cell.split_once(',')?;
    Some(number::to_json(&format!("{whole}.{fraction}"))?.into_owned())
}

/// A value that could mean two things. It is displayed as the cause of an error, without file and line.
#[derive(Clone, Debug)]
pub struct Ambiguity {
    /// The line on which the value stands.
    pub line: u64,
    cell: String,
}

impl Ambiguity {
    /// The ambiguity of `cell`, if its mark could be a decimal mark or a thousands separator.
    pub fn of(cell: &str, line: u64) -> Option<Self> {
        number::could_have_thousands(cell).then(|| Self { line, cell: cell.to_owned() })
    }

    /// The two readings, as in `1.234 or 1234`.
    pub fn readings(&self) -> String {
        number::readings(&self.cell)
    }
}

impl fmt::Display for Ambiguity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "\"{}\" could be {}; save the file with \",\" between cells, \".\" for decimals and no thousands separator",
            self.cell,
            self.readings()
        )
    }
}

/// How the numbers of one column are written.
#[derive(Default)]
struct Column {
    /// In any other column `1,5` may be a list and `6.2` a version, which say nothing of the table's mark.
    is_measurement: bool,
    has_whole_number: bool,
    has_decimal_point: bool,
    has_decimal_comma: bool,
    ambiguous_point: Option<Ambiguity>,
    ambiguous_comma: Option<Ambiguity>,
}

/// What the cells of a table have shown about its decimal mark.
pub struct DecimalMarks {
    delimiter: u8,
    columns: Vec<Column>,
    positions: HashMap<String, usize>,
}

impl DecimalMarks {
    /// Starts on a table with this delimiter. Where that is the comma, the decimal mark is always the point, and
    /// the result is `None`.
    pub fn for_delimiter(delimiter: u8) -> Option<Self> {
        (delimiter != b',').then(|| Self { delimiter, columns: Vec::new(), positions: HashMap::new() })
    }

    /// The number by which [`DecimalMarks::observe`] knows the column `name`.
    pub fn column(&mut self, name: &str, is_measurement: bool) -> usize {
        if let Some(&position) = self.positions.get(name) {
            return position;
        }
        self.positions.insert(name.to_owned(), self.columns.len());
        self.columns.push(Column { is_measurement, ..Column::default() });
        self.columns.len() - 1
    }

    /// Notes how `cell` is written.
    pub fn observe(&mut self, column: usize, cell: &str, line: u64) {
        let (column, cell) = (&mut self.columns[column], cell.trim());
        let digits = cell.strip_prefix(['+', '-']).unwrap_or(cell);
        let is_ambiguous = || number::could_have_thousands(cell);
        match digits.bytes().find(|byte| !byte.is_ascii_digit()) {
            None => column.has_whole_number |= !digits.is_empty(),
            Some(b'.') if is_ambiguous() => {
                column.ambiguous_point.get_or_insert_with(|| Ambiguity { line, cell: cell.into() });
            }
            Some(b'.') if !column.has_decimal_point => {
                column.has_decimal_point = number::to_json(cell).is_some()
            }
            Some(b',') if !column.is_measurement => {}
            Some(b',') if is_ambiguous() => {
                column.ambiguous_comma.get_or_insert_with(|| Ambiguity { line, cell: cell.into() });
            }
            Some(b',') if !column.has_decimal_comma => {
                column.has_decimal_comma = with_decimal_point(cell).is_some()
            }
            Some(_) => {}
        }
    }

    /// The first value since the last call that the cells seen so far leave ambiguous.
    pub fn take_ambiguity(&mut self) -> Option<Ambiguity> {
        let uses_point = self.columns.iter().any(|column| column.is_measurement && column.has_decimal_point);
        let uses_comma = self.columns.iter().any(|column| column.has_decimal_comma);
        let mut ambiguities = Vec::new();
        for column in &mut self.columns {
            if let Some(ambiguity) = column.ambiguous_comma.take()
                && (uses_point || !uses_comma)
            {
                ambiguities.push(ambiguity);
            }
            // Programs print `1.900` all the time, so the point is doubted only for a reason: whole numbers
            // beside it, or a sign of a locale with the decimal comma, whose spreadsheets separate by `;`.
            let is_point_shown = uses_point || column.has_decimal_point;
            let is_point_doubted = if column.is_measurement {
                uses_comma || (!is_point_shown && (column.has_whole_number || self.delimiter == b';'))
            } else {
                !is_point_shown && column.has_whole_number
            };
            if let Some(ambiguity) = column.ambiguous_point.take()
                && is_point_doubted
            {
                ambiguities.push(ambiguity);
            }
        }
        ambiguities.into_iter().min_by_key(|ambiguity| ambiguity.line)
    }
}
