//! The entries of the JSON and CSV reports, which have the same fields.

use records::{Record, Status, field};
use serde_json::Value;

use super::entry::{Entry, Kind};
use crate::formats::table::Row;
use crate::formats::units;
use crate::text::text;

/// The numbers of an entry that are no metrics of their own.
const BOOKKEEPING: [&str; 8] = [
    "name",
    "family_index",
    "per_family_instance_index",
    "repetitions",
    "repetition_index",
    "threads",
    "real_time",
    "cpu_time",
];

pub fn from_json(entry: &Value) -> Entry {
    let get = |key: &str| text(&entry[key]);
    let numbers = entry.as_object().into_iter().flatten().filter(|(_, value)| value.is_number());
    let outcome = match (get("error_occurred").as_str(), get("skipped").as_str()) {
        ("true", _) => Some((Status::Failed, get("error_message"))),
        (_, "true") => Some((Status::Skipped, get("skip_message"))),
        _ => None,
    };
    let name = get("name");
    let kind = match get("run_type").as_str() {
        "" => Kind::Unknown,
        "aggregate" => {
            Kind::Aggregate(entry["aggregate_name"].as_str().or(name.rsplit('_').next()).unwrap_or("").into())
        }
        _ => Kind::Repetition,
    };
    let place =
        entry.get("family_index").map(|family| format!("{family}/{}", entry["per_family_instance_index"]));
    Entry {
        name,
        kind,
        place,
        record: record(get, numbers.map(|(key, value)| (key.as_str(), text(value))), outcome),
    }
}

pub fn from_csv(row: &Row<'_>) -> Option<Entry> {
    let get = |key: &str| row.get(key).to_owned();
    let outcome = match get("error_occurred").to_lowercase().as_str() {
        "true" => Some((Status::Failed, get("error_message"))),
        "false" => Some((Status::Skipped, get("error_message"))),
        _ if !row.get("real_time").starts_with(|c: char| c.is_ascii_digit() || "-ni".contains(c)) => {
            return None;
        }
        // A row cut short of its unit would be read as nanoseconds.
        _ if row.get("time_unit").is_empty() && row.damage().is_some() => {
            Some((Status::Incomplete, "the row is cut off".into()))
        }
        _ => None,
    };
    let record = record(get, row.iter().map(|(name, cell)| (name, cell.to_owned())), outcome);
    Some(Entry { name: get("name"), record, ..Entry::default() })
}

fn record<'a>(
    get: impl Fn(&str) -> String,
    numbers: impl Iterator<Item = (&'a str, String)>,
    outcome: Option<(Status, String)>,
) -> Record {
    let mut record = Record::default();
    if let Some((status, reason)) = outcome {
        record.fail(status, &reason);
        return record;
    }
    // The first versions knew only nanoseconds.
    let unit = Some(get("time_unit")).filter(|unit| !unit.is_empty()).unwrap_or_else(|| "ns".into());
    units::set_time(&mut record, field::TIME_MS, &get("real_time"), &unit);
    units::set_other_time(&mut record, "cpu_ms", &get("cpu_time"), &unit);
    for (name, value) in
        numbers.filter(|(name, _)| !BOOKKEEPING.iter().any(|known| field::same_name(known, name)))
    {
        units::set_counter(&mut record, name, &value);
    }
    units::set_text(&mut record, "label", Some(&get("label")));
    record
}
