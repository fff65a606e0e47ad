//! Go's units as fields, and the `Unit NAME better=higher` lines that give their direction.

use std::collections::{BTreeSet, HashMap};

use records::{Record, field, number};

use crate::formats::units;

/// The most units that may wait for a direction. It bounds the fields that one record can gain.
const MOST_UNITS: usize = 1000;

#[derive(Default)]
pub struct Metrics {
    /// The declared direction of each base unit.
    directions: HashMap<String, String>,
    /// The units that have come with no direction so far.
    undeclared: BTreeSet<String>,
}

impl Metrics {
    /// Sets the field for `unit`, and its direction if that is known.
    pub fn set(&mut self, record: &mut Record, value: &str, unit: &str) {
        let name = field_name(unit);
        match unit {
            "ns/op" | "sec/op" => units::set_time(record, &name, value, unit.trim_end_matches("/op")),
            "MB/s" => record.set_number(&name, number::shift(value, 6).unwrap_or_default()),
            _ => record.set_number(&name, value),
        }
        if let Some(direction) = self.directions.get(&base_unit(unit)) {
            record.set_text(&field::better(&name), direction);
        } else if self.undeclared.len() < MOST_UNITS && !self.undeclared.contains(unit) {
            self.undeclared.insert(unit.into());
        }
    }

    /// Whether a `Unit` line may yet come for a metric of the author's own.
    pub fn awaits_direction(&self) -> bool {
        self.undeclared.iter().any(|unit| standard_field(unit).is_none())
    }

    /// Takes `line` if it is a `Unit` line, and says whether it was. A direction also holds for the results above
    /// the line, so it is set on the `last` of them.
    pub fn declare(&mut self, line: &str, mut last: Option<&mut Record>) -> bool {
        let Some((unit, direction)) = declaration(line) else { return false };
        for seen in self.undeclared.extract_if(.., |seen| base_unit(seen) == unit) {
            if let Some(last) = &mut last {
                last.set_text(&field::better(&field_name(&seen)), direction);
            }
        }
        self.directions.insert(unit, direction.into());
        true
    }
}

/// The base unit and the direction in a line such as `Unit ns/frame better=lower`.
fn declaration(line: &str) -> Option<(String, &str)> {
    let mut words = line.strip_prefix("Unit")?.strip_prefix([' ', '\t'])?.split_whitespace();
    let unit = base_unit(words.next()?);
    Some((unit, words.find_map(|word| word.strip_prefix("better="))?))
}

fn standard_field(unit: &str) -> Option<&'static str> {
    match unit {
        "ns/op" | "sec/op" => Some(field::TIME_MS),
        "MB/s" => Some("bytes_per_second"),
        "B/op" => Some("bytes_per_op"),
        "allocs/op" => Some("allocs_per_op"),
        _ => None,
    }
}

fn field_name(unit: &str) -> String {
    standard_field(unit).map_or_else(|| units::counter_name(unit), str::to_owned)
}

/// Go's tools take `ns/frame` and `sec/frame`, or `MB/s` and `B/s`, as one unit.
fn base_unit(unit: &str) -> String {
    match unit.split_once('/') {
        Some(("ns", per)) => format!("sec/{per}"),
        Some(("MB", per)) => format!("B/{per}"),
        _ => unit.into(),
    }
}
