//! Which rows come out, and in what order.

use anyhow::Result;
use records::{Kind, Status, Value, field, number};

use crate::args::Keep;
use crate::row::{Column, Row};
use crate::rows::Rows;
use crate::table::Table;

/// A cell as it compares: numbers by value, then text by code point, then absent cells.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Key<'a> {
    /// The bits of the value, arranged to sort; and the digits of an integer too long for them.
    Number(i64, &'a str),
    Text(&'a str),
    Absent,
}

impl<'a> Key<'a> {
    fn of(value: Option<Value<'a>>) -> Self {
        let Some(Value { kind, text }) = value.filter(|value| !value.text.is_empty()) else {
            return Self::Absent;
        };
        match (kind == Kind::Number).then(|| number::to_f64(text)).flatten() {
            Some(number) => {
                let magnitude = number.abs().to_bits() as i64;
                let is_long_integer = text.len() > 15 && text.bytes().all(|byte| byte.is_ascii_digit());
                Self::Number(
                    if number < 0.0 { -magnitude } else { magnitude },
                    if is_long_integer { text } else { "" },
                )
            }
            None => Self::Text(text),
        }
    }

    /// Appends bytes that sort as the key does, and are the start of no other key's.
    pub fn write(self, descends: bool, bytes: &mut Vec<u8>) {
        let start = bytes.len();
        let text = match self {
            Self::Number(bits, digits) => {
                bytes.push(1);
                bytes.extend((bits ^ i64::MIN).to_be_bytes());
                digits
            }
            Self::Text(text) => {
                bytes.push(2);
                text
            }
            Self::Absent => return bytes.push(u8::MAX),
        };
        // UTF-8 has no byte 255, so adding one frees 0 to mark the end.
        bytes.extend(text.bytes().map(|byte| byte + 1));
        bytes.push(0);
        if descends {
            for byte in &mut bytes[start..] {
                *byte = !*byte;
            }
        }
    }
}

/// Whether a row meets every `--where`.
pub fn filter<'a>(
    table: &'a Table,
    conditions: &'a [(String, String)],
) -> Result<impl Fn(Row<'_>) -> bool + 'a> {
    let mut tests = Vec::new();
    for (name, wanted) in conditions {
        let (name, is_negated) = name.strip_suffix('!').map_or((name.as_str(), false), |name| (name, true));
        let column = table.require("--where", name)?;
        let is_status = field::same_name(name, field::STATUS);
        let key = Key::of(Some(Value::infer("", wanted)));
        tests.push(move |row: Row<'_>| {
            let cell = table.get(row, column);
            let is_equal = cell.is_some_and(|cell| cell.text == wanted)
                || Key::of(cell) == key
                || (is_status && table.status(row).name().eq_ignore_ascii_case(wanted));
            is_equal != is_negated
        });
    }
    Ok(move |row: Row<'_>| tests.iter().all(|test| test(row)))
}

/// Keeps one row of each group of the `rows` that match. It takes the place of the group's first row.
pub fn one_per_group(
    table: &Table,
    rows: Rows,
    matches: &(impl Fn(Row<'_>) -> bool + Sync),
    by: &[String],
    keep: &Keep,
) -> Result<Rows> {
    let default = [field::CASE.to_owned(), field::PART.to_owned()];
    let by = if by.is_empty() { &default } else { by };
    let columns = by.iter().map(|name| Ok((table.require("--by", name)?, false))).collect::<Result<_>>()?;
    let groups = Order { table, columns };
    let (measure, sign) = match keep {
        Keep::Min(name) => (table.require("--keep", name)?, 1),
        Keep::Max(name) => (table.require("--keep", name)?, -1),
        Keep::First | Keep::Last => (None, 0),
    };
    let rank = |row: Row<'_>| {
        let value = match Key::of(table.get(row, measure)) {
            Key::Number(bits, _) => sign * bits,
            _ => i64::MAX,
        };
        (table.status(row) != Status::Ok, table.is_disturbed(row), value)
    };
    let is_better = |row: Row<'_>, best: &[u8]| match keep {
        Keep::First => false,
        Keep::Last => true,
        Keep::Min(_) | Keep::Max(_) => rank(row) < rank(Row::first_of(best)),
    };
    let mut kept = rows.empty_copy();
    let mut best = Vec::new();
    let key_of = groups.key_of(matches);
    rows.sorted(&key_of)?.visit(|row| {
        if best.is_empty() || !groups.is_tie(row, Row::first_of(&best)) {
            kept.push(&best)?;
            row.bytes().clone_into(&mut best);
        } else if is_better(row, &best) {
            row.replace(&mut best);
        }
        Ok(())
    })?;
    kept.push(&best)?;
    Ok(kept)
}

/// The columns by which rows sort.
pub struct Order<'a> {
    table: &'a Table,
    /// Each column, and whether it sorts in descending order.
    columns: Vec<(Option<Column>, bool)>,
}

impl<'a> Order<'a> {
    /// The order by the columns `names`, or by case and part if there are none.
    pub fn new(table: &'a Table, names: &[String]) -> Result<Self> {
        let mut columns = Vec::new();
        for name in names {
            let (name, descends) = name.strip_prefix('-').map_or((name.as_str(), false), |name| (name, true));
            columns.push((table.require("--sort", name)?, descends));
        }
        if names.is_empty() {
            columns = [field::CASE, field::PART].map(|name| (table.find(name), false)).into();
        }
        Ok(Self { table, columns })
    }

    /// The function that writes the sort key of each row that `matches`, and leaves the other rows out.
    pub fn key_of(
        &self,
        matches: &(impl Fn(Row<'_>) -> bool + Sync),
    ) -> impl Fn(Row<'_>, &mut Vec<u8>) -> bool + Sync {
        move |row, key| {
            if !matches(row) {
                return false;
            }
            for &(column, descends) in &self.columns {
                Key::of(self.table.get(row, column)).write(descends, key);
            }
            true
        }
    }

    fn is_tie(&self, a: Row<'_>, b: Row<'_>) -> bool {
        self.columns
            .iter()
            .all(|&(column, _)| Key::of(self.table.get(a, column)) == Key::of(self.table.get(b, column)))
    }
}
