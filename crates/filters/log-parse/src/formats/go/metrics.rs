//! Go's units as fields, and the `Unit NAME better=higher` lines that give their direction.

use std::collections::{BTreeSet, HashMap};

use records::{Record, field, number};

use crate::formats::units;

/// Far more than a real log has; it bounds what one record can gain.
const MOST_UNITS: usize = 1000;

#[derive(Default)]
pub struct Metrics {
    /// By plain unit.
    directions: HashMap<String, String>,
    /// The units that have come with no direction so far.
    open: BTreeSet<String>,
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
        if let Some(direction) = self.directions.get(&plain(unit)) {
            record.set_text(&field::better(&name), direction);
        } else if self.open.len() < MOST_UNITS && !self.open.contains(unit) {
            self.open.insert(unit.into());
        }
    }

    /// Whether a `Unit` line may yet come for a metric of the author's own.
    pub fn awaits_direction(&self) -> bool {
        self.open.iter().any(|unit| standard_field(unit).is_none())
    }

    /// Takes a `Unit` line. It also holds for the results above it, so it goes on the `last` of them.
    pub fn declare(&mut self, line: &str, mut last: Option<&mut Record>) -> Option<()> {
        let mut words = line.strip_prefix("Unit")?.strip_prefix([' ', '\t'])?.split_whitespace();
        let unit = plain(words.next()?);
        let direction = words.find_map(|word| word.strip_prefix("better="))?;
        for seen in self.open.extract_if(.., |seen| plain(seen) == unit) {
            last.iter_mut().for_each(|last| last.set_text(&field::better(&field_name(&seen)), direction));
        }
        self.directions.insert(unit, direction.into());
        Some(())
    }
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
fn plain(unit: &str) -> String {
    match unit.split_once('/') {
        Some(("ns", per)) => format!("sec/{per}"),
        Some(("MB", per)) => format!("B/{per}"),
        _ => unit.into(),
    }
}
