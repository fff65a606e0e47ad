//! Finds the rows of a rule's table in JSON.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::json::is_cut;
use crate::text::text;

/// Adds a row for each object in `value`, at any depth, that has all of the keys in `columns`. A key such as
/// `stats.mean` reaches into an inner object. Returns false if the JSON is cut off.
pub fn add_json_rows(
    value: &Value,
    columns: &BTreeMap<String, String>,
    rows: &mut Vec<BTreeMap<String, String>>,
) -> bool {
    let cell = |key: &String| {
        let inner = || key.split('.').try_fold(value, |outer, step| outer.get(step));
        value.get(key).or_else(inner).filter(|cell| !cell.is_object() && !cell.is_array())
    };
    let row = columns.iter().map(|(group, key)| Some((group.clone(), text(cell(key)?)))).collect();
    let mut is_whole = !is_cut(value);
    match (row, value) {
        (Some(row), _) if is_whole => rows.push(row),
        (_, Value::Object(fields)) => {
            for inner in fields.values() {
                is_whole &= add_json_rows(inner, columns, rows);
            }
        }
        (_, Value::Array(items)) => {
            for inner in items {
                is_whole &= add_json_rows(inner, columns, rows);
            }
        }
        _ => {}
    }
    is_whole
}
