//! nvbench's `--json`. A state is one sample: its mean cold GPU time.

use std::collections::HashMap;

use records::{Record, Status, field};
use serde_json::Value;

use super::units;
use crate::json::{Benchmarks, is_cut};
use crate::parser::{Format, Found, Parse};
use crate::text::{file_name, items, text};

pub const FORMAT: Format = Format::json::<Parser>("nvbench", &["meta", "devices", "benchmarks"]);

/// The first of these that a state has is its time.
const TIMES: [&str; 3] = ["nv/cold/time/gpu/mean", "nv/batch/time/gpu/mean", "nv/cpu_only/time/cpu/mean"];
const OTHER_TIMES: [(&str, &str); 2] = [("nv/cold/time/cpu/mean", field::WALL_MS), (TIMES[1], "batch_ms")];
const RATES: [(&str, &str); 2] = [
    ("nv/cold/bw/global/bytes_per_second", "bytes_per_second"),
    ("nv/cold/bw/item_rate", "items_per_second"),
];

#[derive(Default)]
pub struct Parser;

impl Parse for Parser {
    fn benchmarks(&mut self, document: &Value, benchmarks: &mut Benchmarks, found: &mut Vec<Found>) {
        if document["meta"]["version"]["nvbench"].is_null()
            && benchmarks.iter().all(|one| one["states"].is_null())
        {
            return;
        }
        let program = document["meta"]["argv"][0].as_str().and_then(file_name);
        let mut count_by_name: HashMap<String, usize> = HashMap::new();
        for benchmark in benchmarks.iter() {
            // Benchmarks are numbered within their name, since a filter changes their places in the whole list.
            let number = count_by_name.entry(text(&benchmark["name"])).or_default();
            *number += 1;
            for state in items(&benchmark["states"]).filter(|state| !is_cut(state)) {
                let name = format!("{} {}", text(&benchmark["name"]), text(&state["name"]));
                let device = items(&document["devices"]).find(|device| device["id"] == state["device"]);
                let mut record = record(state);
                units::set_text(
                    &mut record,
                    field::DEVICE_NAME,
                    device.and_then(|device| device["name"].as_str()),
                );
                // The axis values are part of the identity, since a state's name rounds floating-point ones.
                let identity = Some(format!("{number} {}", state["axis_values"]));
                found.push(Found { program: program.clone(), identity, ..Found::named(name.trim(), record) });
            }
        }
        if is_cut(document) {
            found.push(Found::cut_off());
        }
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
        // nvbench reports an exception, such as a CUDA error, as a skip.
        _ if reason.starts_with("Unexpected error") => record.fail(Status::Failed, &reason),
        _ if state["is_skipped"] == true => record.fail(Status::Skipped, &reason),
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
