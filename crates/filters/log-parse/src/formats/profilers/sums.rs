//! The launches of one profile, and the cells that hold their figures.

use records::dialect::{self, Cell};
use records::{Record, field, number};
use trace::Totals;

use crate::formats::printed::Printed;
use crate::formats::units;
use crate::parser::Found;

/// A profile does not say which command it is of. One name for all lets two files be compared.
const CASE: &str = "trace";

#[derive(Default)]
pub struct Sums {
    pub totals: Totals,
    /// The first reason why launches are missing.
    pub flaw: Option<String>,
}

impl Sums {
    pub fn note_bad_row(&mut self, cause: &str, line: &str) {
        self.flaw.get_or_insert_with(|| bad_row(cause, line));
    }

    /// `number` is that of the profile within its log.
    pub fn add_records(self, number: usize, found: &mut Vec<Found>) {
        add_records(self.totals.records(&Record::default(), self.flaw.as_deref()), number, found);
    }
}

/// `number` is that of the profile within its log.
pub fn add_records(records: Vec<Record>, number: usize, found: &mut Vec<Found>) {
    for mut record in records {
        let name = record.text(field::PART).map(str::to_owned);
        record.remove(field::PART);
        found.push(Found {
            command: Some(CASE.into()),
            name,
            process: Some(number),
            record,
            ..Found::default()
        });
    }
}

/// Why a profile is not whole, if its row `line` cannot be read.
pub fn bad_row(cause: &str, line: &str) -> String {
    format!("{cause}, in the row {}", cli::excerpt(line, 100))
}

/// The header of a profiler's table. Its names are compared in any letter case.
pub struct Columns {
    layout: Layout,
    pub names: Vec<String>,
}

enum Layout {
    Delimited(u8),
    Printed(Printed),
}

impl Columns {
    pub fn parse(line: &str, wanted: &[&str]) -> Option<Self> {
        let delimiter = dialect::header_delimiter(line, wanted)?;
        let names = records::split_row(input::without_mark(line).to_lowercase().as_bytes(), delimiter);
        Some(Self { layout: Layout::Delimited(delimiter), names })
    }

    /// The header of a CSV, or of a table that is drawn for people and has the names in its last column.
    pub fn parse_any(line: &str, wanted: &[&str]) -> Option<Self> {
        let Some(printed) = Printed::header(line, wanted) else { return Self::parse(line, wanted) };
        let names: Vec<String> = printed.names.iter().map(|name| name.to_lowercase()).collect();
        Some(Self { layout: Layout::Printed(printed.with_text_in(names.len() - 1)), names })
    }

    pub fn is_printed(&self) -> bool {
        matches!(self.layout, Layout::Printed(_))
    }

    /// Takes `line` if it is a rule across a printed table, and says whether it was.
    pub fn take_rule(&mut self, line: &str) -> bool {
        if let Layout::Printed(printed) = &mut self.layout { printed.take_rule(line) } else { false }
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|own| own == name)
    }

    pub fn split<'a>(&self, line: &'a str) -> Vec<Cell<'a>> {
        match &self.layout {
            Layout::Delimited(delimiter) => dialect::split_line(line, *delimiter, self.names.len() + 1),
            Layout::Printed(printed) => {
                printed.cells(line).into_iter().map(|cell| Cell { span: 0..0, value: cell.into() }).collect()
            }
        }
    }

    pub fn check_count(&self, cells: &[Cell<'_>]) -> Result<(), String> {
        let count = self.names.len();
        if cells.len() == count { Ok(()) } else { Err(format!("there are not {count} fields")) }
    }

    /// The cell under `name`, or nothing.
    pub fn cell<'a>(&self, cells: &'a [Cell<'_>], name: &str) -> &'a str {
        self.position(name).and_then(|position| cells.get(position)).map_or("", |cell| &cell.value)
    }
}

/// A count, whose digits a locale may have grouped.
pub fn count(text: &str) -> Result<u64, String> {
    let digits = without_groups(text).filter(|number| !number.contains('.'));
    digits.and_then(|digits| digits.parse().ok()).ok_or_else(|| format!("\"{text}\" is not a count"))
}

/// A time in `unit` as whole nanoseconds. Profilers print numbers as the user's locale has them.
pub fn nanoseconds(text: &str, unit: &str) -> Result<u64, String> {
    let power = units::time_power(unit).ok_or_else(|| format!("\"{unit}\" is no unit of time"))? + 6;
    // No profiler has thousandths of a nanosecond, but `1.234` microseconds can be either.
    let plain = match dialect::Ambiguity::of(text, 0) {
        Some(ambiguity) if power > 0 && text.contains(',') => {
            return Err(format!("{text} {unit} could be {}; ask for nanoseconds", ambiguity.readings()));
        }
        _ if power > 0 && number::to_f64(text).is_some() => Some(text.to_owned()),
        _ => without_groups(text),
    };
    let time = plain.and_then(|plain| number::to_f64(&plain)).filter(|time| *time >= 0.0);
    Ok((time.ok_or_else(|| format!("\"{text}\" is not a time"))? * 10_f64.powi(power)).round() as u64)
}

/// `text` with a decimal point and without separators. A mark before exactly three digits is a separator.
fn without_groups(text: &str) -> Option<String> {
    let is_mark = |letter: char| ",.' \u{a0}\u{202f}".contains(letter);
    let mut groups: Vec<&str> = text.trim().split(is_mark).collect();
    let fraction = if groups.len() > 1 { groups.pop_if(|last| last.len() != 3) } else { None };
    if groups[1..].iter().any(|group| group.len() != 3) {
        return None;
    }
    Some(groups.concat() + &fraction.map_or_else(String::new, |digits| format!(".{digits}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_in_any_locale_or_refused() {
        for (text, unit, expected) in [
            ("21,058,944", "ns", 21_058_944),
            ("117.344", "nsecond", 117_344),
            ("1.117.344,00", "ns", 1_117_344),
            ("1 117 344", "ns", 1_117_344),
            ("117.344", "us", 117_344),
            ("117,34", "usecond", 117_340),
            ("1,117.34", "us", 1_117_340),
        ] {
            assert_eq!(nanoseconds(text, unit), Ok(expected), "{text} {unit}");
        }
        for (text, unit) in [("117,344", "us"), ("1,2,3", "ns"), ("n/a", "ns"), ("-1", "ns"), ("1", "cycle")]
        {
            assert!(nanoseconds(text, unit).is_err(), "{text} {unit}");
        }
    }
}
