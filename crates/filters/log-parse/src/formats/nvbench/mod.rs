//! nvbench's JSON, and its console, which is Markdown. A state is one sample: its mean cold GPU time.

mod console;
mod json;

use records::{Record, Status, field};
use serde_json::Value;

use super::saved::Saved;
use crate::json::Benchmarks;
use crate::parser::{Format, Found, Parse};

pub const FORMAT: Format = Format::json::<Parser>(
    "nvbench",
    &["\nRun:  ", "\n# Devices", "\n# Benchmark Results", " Samples |"],
    &["meta", "devices", "benchmarks"],
);

const REMEDY: &str = "give one of the benchmarks another name";
/// nvbench reports an exception, such as a CUDA error, as a skip with this reason.
const EXCEPTION: &str = "Unexpected error";

#[derive(Default)]
pub struct Parser {
    /// The console's results wait for the end of the log, since JSON with more digits may follow and replace them.
    console: console::Console,
    saved: Saved,
}

impl Parse for Parser {
    fn line(&mut self, line: &str, _: &mut Vec<Found>) -> bool {
        self.console.line(line.trim())
    }

    fn benchmarks(&mut self, document: &Value, benchmarks: &mut Benchmarks, found: &mut Vec<Found>) {
        let first = found.len();
        json::read(document, benchmarks, found);
        for one in &found[first..] {
            self.saved.add(one.name.as_deref().unwrap_or_default(), &one.record, &[field::TIME_MS]);
        }
    }

    fn finish(&mut self, found: &mut Vec<Found>) {
        for one in self.console.finish() {
            // A name from a table may go on behind the axes, with figures that the benchmark added.
            let name = one.name.as_deref().unwrap_or_default();
            let mut ends = [name.len()].into_iter().chain(name.rmatch_indices(' ').map(|(at, _)| at));
            if !ends.any(|end| self.saved.take(&name[..end], &one.record).is_some()) {
                found.push(one);
            }
        }
    }
}

/// The name of a result from a state such as `Device=0 Elements=2^20`, and the number of its device. That is no part
/// of the name, since one card has different numbers in different runs.
fn state_name(benchmark: &str, state: &str) -> (String, Option<u32>) {
    let (first, rest) = state.split_once(' ').unwrap_or((state, ""));
    let device = first.strip_prefix("Device=").and_then(|number| number.parse().ok());
    (format!("{benchmark} {}", if device.is_some() { rest } else { state }).trim().into(), device)
}

/// Marks a state that did not run to its end.
fn end_state(record: &mut Record, reason: &str) {
    record.fail(if reason.starts_with(EXCEPTION) { Status::Failed } else { Status::Skipped }, reason);
}
