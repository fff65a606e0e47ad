//! Which rows come out, and in what order.

use std::cmp::Ordering;

use anyhow::Result;
use indexmap::IndexMap;
use indexmap::map::Entry;
use records::{Kind, Status, Value, field, number};

use crate::args::Keep;
use crate::table::{Column, Row, Table};

/// A cell as it compares: numbers by value, then text by code point, then absent cells.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Key<'a> {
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
}

/// The rows that meet every `--where`.
pub fn matching(table: &Table, conditions: &[(String, String)]) -> Result<Vec<Row>> {
    let mut rows: Vec<Row> = (0..table.len()).collect();
    for (name, wanted) in conditions {
        let (name, is_negated) = name.strip_suffix('!').map_or((name.as_str(), false), |name| (name, true));
        let column = table.require("--where", name)?;
        let is_status = field::same_name(name, field::STATUS);
        let key = Key::of(Some(Value::infer("", wanted)));
        rows.retain(|&row| {
            let cell = table.get(row, column);
            let is_equal = cell.is_some_and(|cell| cell.text == wanted)
                || Key::of(cell) == key
                || (is_status && table.status(row).name().eq_ignore_ascii_case(wanted));
            is_equal != is_negated
        });
    }
    Ok(rows)
}

/// One row of each group, the groups in order of first appearance.
pub fn one_per_group(table: &Table, rows: &[Row], by: &[String], keep: &Keep) -> Result<Vec<Row>> {
    let default = [field::CASE.to_owned(), field::PART.to_owned()];
    let by = if by.is_empty() { &default } else { by };
    let columns: Vec<Option<Column>> =
        by.iter().map(|name| table.require("--by", name)).collect::<Result<_>>()?;
    let (measure, sign) = match keep {
        Keep::Min(name) => (table.require("--keep", name)?, 1),
        Keep::Max(name) => (table.require("--keep", name)?, -1),
        Keep::First | Keep::Last => (None, 0),
    };
    let rank = |row: Row| match Key::of(table.get(row, measure)) {
        Key::Number(bits, _) => (table.status(row) != Status::Ok, sign * bits),
        _ => (table.status(row) != Status::Ok, i64::MAX),
    };
    let mut kept: IndexMap<Vec<Key<'_>>, Row> = IndexMap::new();
    for &row in rows {
        match kept.entry(columns.iter().map(|&column| Key::of(table.get(row, column))).collect()) {
            Entry::Vacant(group) => _ = group.insert(row),
            Entry::Occupied(mut group) => {
                let is_better = match keep {
                    Keep::First => false,
                    Keep::Last => true,
                    Keep::Min(_) | Keep::Max(_) => rank(row) < rank(*group.get()),
                };
                if is_better {
                    group.insert(row);
                }
            }
        }
    }
    Ok(kept.into_values().collect())
}

/// Sorts stably by `names`, or by case and part.
pub fn sort(table: &Table, rows: &mut [Row], names: &[String]) -> Result<()> {
    let mut columns: Vec<(Option<Column>, bool)> = Vec::new();
    for name in names {
        let (name, descends) = name.strip_prefix('-').map_or((name.as_str(), false), |name| (name, true));
        columns.push((table.require("--sort", name)?, descends));
    }
    if names.is_empty() {
        columns = [field::CASE, field::PART]
            .iter()
            .filter_map(|name| Some((Some(table.find(name)?), false)))
            .collect();
    }
    // Last column first: each pass is stable, and compares keys that lie beside their rows.
    for &(column, descends) in columns.iter().rev() {
        let mut keyed: Vec<(Key<'_>, Row)> =
            rows.iter().map(|&row| (Key::of(table.get(row, column)), row)).collect();
        keyed.sort_by(|(a, _), (b, _)| compare(a, b, descends));
        rows.iter_mut().zip(keyed).for_each(|(row, (_, sorted))| *row = sorted);
    }
    Ok(())
}

fn compare(a: &Key<'_>, b: &Key<'_>, descends: bool) -> Ordering {
    let are_present = *a != Key::Absent && *b != Key::Absent;
    if descends && are_present { b.cmp(a) } else { a.cmp(b) }
}
