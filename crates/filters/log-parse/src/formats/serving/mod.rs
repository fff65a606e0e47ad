//! The benchmarks of vLLM and SGLang: serving, offline throughput and latency, from their JSON or their console.
//!
//! Both give a report of figures under the keys of the JSON. `console` gathers those from the lines, and `report`
//! says what results they hold.

mod console;
mod report;

use serde_json::Value;

use self::console::Console;
use self::report::Report;
use crate::identity::{Namesakes, remedy_for_runs};
use crate::json::is_cut;
use crate::parser::{Format, Found, Parse};

pub const FORMAT: Format = Format::json::<Parser>(
    "vllm",
    &[
        "Namespace(",
        "Args(",
        " Benchmark Result ",
        "Avg latency: ",
        "\nThroughput: ",
        "request rate: ",
        "\nPrefill. ",
        "\nWarmup ...",
        "First model name: ",
        console::SKIPPED_BATCH,
    ],
    &["request_throughput", "avg_latency", "requests_per_second", "overall_throughput"],
);
/// `--format` takes this name for it too.
pub const OTHER_NAME: &str = "sglang";

/// The reports wait for the end of the log, since one may come both on the console and, with more digits, as JSON.
#[derive(Default)]
pub struct Parser {
    console: Console,
    saved: Vec<Report>,
    has_cut_document: bool,
}

impl Parse for Parser {
    fn line(&mut self, line: &str, _: &mut Vec<Found>) -> bool {
        self.console.line(line.trim())
    }

    fn document(&mut self, document: &Value, _: &mut Vec<Found>) {
        if let Some(report) = Report::of_json(document) {
            self.saved.push(report);
            self.has_cut_document |= is_cut(document);
        }
    }

    fn finish(&mut self, found: &mut Vec<Found>) {
        let mut printed = self.console.finish(found);
        for saved in &mut self.saved {
            if let Some(position) = printed.iter().position(|report| report.is_same_run(saved)) {
                saved.fill_from(printed.remove(position));
            }
        }
        let mut namesakes = Namesakes::default();
        let saved_count = self.saved.len();
        for (number, report) in self.saved.drain(..).chain(printed).enumerate() {
            let place = if report.states_its_work() {
                report.other_arguments.to_string()
            } else {
                number.to_string()
            };
            let remedy = remedy_for_runs(if number < saved_count {
                r#"add to each document what differs, as in "model": "m" or "input_len": 512"#
            } else {
                "print what differs above each report, as in Namespace(model='m', input_len=512)"
            });
            for one in report.results() {
                found.push(namesakes.check(Found { process: Some(number), ..one }, &place, &remedy));
            }
        }
        if self.has_cut_document {
            found.push(Found::cut_off());
        }
    }
}
