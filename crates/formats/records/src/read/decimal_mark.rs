//! Decimal commas, as spreadsheets write them in files that `;` or a tab separates.
//!
//! `0,5` can only be a half, but `1,234` and `1.234` may each hold a thousands separator. Such a value
//! is read as a decimal, and stands only if the rest of the file agrees.

use crate::number;

#[derive(Default)]
struct Mark {
    /// Some value could only be read with this mark as the decimal point.
    is_proven: bool,
    /// The line and text of the first value that could be read either way.
    first_doubt: Option<(u64, String)>,
}

#[derive(Default)]
pub struct DecimalMarks {
    comma: Mark,
    point: Mark,
}

impl DecimalMarks {
    /// Notes how `cell` is written, and gives it with a decimal point if it has a decimal comma.
    pub fn convert(&mut self, cell: &str, line: u64) -> Option<String> {
        let (whole, fraction) = cell.split_once([',', '.'])?;
        let converted = number::to_json(&format!("{whole}.{fraction}"))?.into_owned();
        let has_comma = cell.contains(',');
        let mark = if has_comma { &mut self.comma } else { &mut self.point };
        let whole = whole.trim_start_matches(['+', '-']);
        if (1..=3).contains(&whole.len()) && !whole.starts_with('0') && fraction.len() == 3 {
            mark.first_doubt.get_or_insert_with(|| (line, cell.to_owned()));
        } else {
            mark.is_proven = true;
        }
        has_comma.then_some(converted)
    }

    /// At the end of the file: the line and cause of a value that is still in doubt.
    pub fn take_doubt(&mut self) -> Option<(u64, String)> {
        let comma = self.comma.first_doubt.take().filter(|_| !self.comma.is_proven || self.point.is_proven);
        let point = self.point.first_doubt.take().filter(|_| self.comma.is_proven);
        let (line, cell) = comma.or(point)?;
        let (decimal, thousands) = (cell.replace(',', "."), cell.replace([',', '.'], ""));
        Some((
            line,
            format!(
                "\"{cell}\" could be {decimal} or {thousands}; save the file with \".\" for decimals and no thousands separator"
            ),
        ))
    }
}
