//! pytest-benchmark's JSON. A test is one sample, its mean: its rounds share a process, and so understate the noise.

use records::{Record, field};
use serde_json::Value;

use super::names::Names;
use super::units;
use crate::documents::is_cut;
use crate::parser::{Format, Found, Parse};
use crate::text::{items, text};

pub const FORMAT: Format = Format::json::<Parser>("pytest-benchmark", &["machine_info", "benchmarks"]);

#[derive(Default)]
pub struct Parser;

impl Parse for Parser {
    fn document(&mut self, document: &Value, found: &mut Vec<Found>) {
        let tests = items(&document["benchmarks"]).filter(|test| test["stats"].is_object() && !is_cut(test));
        if document["machine_info"].is_null() && tests.clone().next().is_none() {
            return;
        }
        let mut names = Names::default();
        for (index, test) in tests.enumerate() {
            let mut record = Record::default();
            units::set_time(&mut record, field::TIME_MS, &text(&test["stats"]["mean"]), "s");
            for statistic in ["median", "min"] {
                units::set_other_time(
                    &mut record,
                    &format!("{statistic}_ms"),
                    &text(&test["stats"][statistic]),
                    "s",
                );
            }
            units::set_text(&mut record, field::HOST, document["machine_info"]["node"].as_str());
            found.push(Found::named(
                names.of(&text(test.get("fullname").unwrap_or(&test["name"])), index),
                record,
            ));
        }
        if is_cut(document) {
            found.push(Found::cut_off());
        }
    }
}
