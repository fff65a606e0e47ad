//! The JSON of primbench, with which rocPRIM's newest benchmarks are written. A specialization is one sample.

use records::{Record, Status, field, number};
use serde_json::Value;

use super::units;
use crate::json::is_cut;
use crate::parser::{Format, Found, Parse};
use crate::text::{items, text};

pub const FORMAT: Format = Format::json::<Parser>("primbench", &[], &["context", "specializations"]);

#[derive(Default)]
pub struct Parser;

impl Parse for Parser {
    fn document(&mut self, document: &Value, found: &mut Vec<Found>) {
        let context = &document["context"];
        if context["results_version"].is_null() {
            return;
        }
        let general = &context["general"];
        for specialization in items(&document["specializations"]).filter(|one| !is_cut(one)) {
            let mut record = record(specialization, context["settings"]["dry"] == true);
            units::set_text(&mut record, field::HOST, general["host_name"].as_str());
            units::set_text(&mut record, field::DEVICE_NAME, general["gpu"]["name"].as_str());
            units::set_text(&mut record, field::ARCH, general["gpu"]["arch"].as_str());
            units::set_text(&mut record, field::RUN_SIZE, Some(&text(&context["settings"]["size"])));
            let name = format!("{} {}", text(&general["algorithm"]), text(&specialization["name"]));
            found.push(Found::named(name.trim(), record));
        }
        if is_cut(document) {
            found.push(Found::cut_off());
        }
    }
}

fn record(specialization: &Value, is_dry_run: bool) -> Record {
    let mut record = Record::default();
    let positive = |key: &str| number::to_f64(&text(&specialization["calls"][key])).filter(|&own| own > 0.0);
    match (positive("ms_per_batch"), positive("kernel_calls_per_batch")) {
        _ if is_dry_run => record.fail(Status::Failed, "a dry run measures nothing"),
        (Some(batch_ms), Some(calls)) => {
            units::set_time(&mut record, field::TIME_MS, &(batch_ms / calls).to_string(), "ms");
            for rate in ["bytes_per_second", "items_per_second"] {
                record.set_number(rate, text(&specialization[rate]));
            }
            if specialization["noise_timeout"] == true {
                record.warn("primbench gave up waiting for the noise to settle");
            }
        }
        _ => record.fail(Status::Failed, "no call was timed, so nothing was measured"),
    }
    record
}
