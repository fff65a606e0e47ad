//! pytest-benchmark's JSON. A test is one sample, its mean: its rounds share a process, and so understate the noise.

use records::{Record, field};
use serde_json::Value;

use super::names::Names;
use super::units;
use crate::json::{Benchmarks, is_cut};
use crate::parser::{Format, Found, Parse};
use crate::text::text;

pub const FORMAT: Format = Format::json::<Parser>("pytest-benchmark", &["machine_info", "benchmarks"]);

#[derive(Default)]
pub struct Parser;

impl Parse for Parser {
    fn benchmarks(&mut self, document: &Value, tests: &mut Benchmarks, found: &mut Vec<Found>) {
        let is_test = |test: &Value| test["stats"].is_object() && !is_cut(test);
        if document["machine_info"].is_null() && !tests.iter().any(|test| is_test(&test)) {
            return;
        }
        let mut names = Names::default();
        for (index, test) in tests.iter().filter(is_test).enumerate() {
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
