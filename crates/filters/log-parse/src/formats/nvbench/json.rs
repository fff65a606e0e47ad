//! nvbench's `--json`.

use records::{Record, Status, field};
use serde_json::Value;

use super::{REMEDY, end_state, state_name};
use crate::formats::units;
use crate::identity::Namesakes;
use crate::json::{Benchmarks, is_cut};
use crate::parser::Found;
use crate::text::{file_name, items, text};

/// The first of these that a state has is its time.
const TIMES: [&str; 3] = ["nv/cold/time/gpu/mean", "nv/batch/time/gpu/mean", "nv/cpu_only/time/cpu/mean"];
const OTHER_TIMES: [(&str, &str); 2] = [("nv/cold/time/cpu/mean", field::WALL_MS), (TIMES[1], "batch_ms")];
const RATES: [(&str, &str); 2] = [
    ("nv/cold/bw/global/bytes_per_second", "bytes_per_second"),
    ("nv/cold/bw/item_rate", "items_per_second"),
];

/// Adds the results of `document`, if it is nvbench's.
pub fn read(document: &Value, benchmarks: &mut Benchmarks, found: &mut Vec<Found>) {
    if document["meta"]["version"]["nvbench"].is_null()
        && benchmarks.iter().all(|one| one["states"].is_null())
    {
        return;
    }
    let program = document["meta"]["argv"][0].as_str().and_then(file_name);
    let mut namesakes = Namesakes::default();
    for (index, benchmark) in benchmarks.iter().enumerate() {
        for state in items(&benchmark["states"]).filter(|state| !is_cut(state)) {
            let (name, _) = state_name(&text(&benchmark["name"]), &text(&state["name"]));
            let mut one = Found::named(name, record(state)).of_program(program.as_deref());
            let device = items(&document["devices"]).find(|device| device["id"] == state["device"]);
            units::set_text(
                &mut one.record,
                field::DEVICE_NAME,
                device.and_then(|device| device["name"].as_str()),
            );
            // A state's name rounds the values of these axes.
            for axis in items(&state["axis_values"]).filter(|axis| axis["type"] == "float64") {
                one.options.set(&format!("exact_{}", text(&axis["name"])), &text(&axis["value"]));
            }
            found.push(namesakes.check(one, index, REMEDY));
        }
    }
    if is_cut(document) {
        found.push(Found::cut_off());
    }
}

fn record(state: &Value) -> Record {
    let value = |tag: &str| {
        let summary = items(&state["summaries"]).find(|summary| summary["tag"] == tag)?;
        items(&summary["data"]).find(|datum| datum["name"] == "value").map(|datum| text(&datum["value"]))
    };
    let mut record = Record::default();
    let reason = text(&state["skip_reason"]);
    match TIMES.into_iter().find_map(value) {
        _ if state["is_skipped"] == true || reason.starts_with(super::EXCEPTION) => {
            end_state(&mut record, &reason)
        }
        None => record.fail(Status::Incomplete, "the state has no mean time"),
        Some(time) => {
            units::set_time(&mut record, field::TIME_MS, &time, "s");
            for (tag, name) in OTHER_TIMES {
                units::set_other_time(&mut record, name, &value(tag).unwrap_or_default(), "s");
            }
            for (tag, name) in RATES {
                record.set_number(name, value(tag).unwrap_or_default());
            }
        }
    }
    record
}
