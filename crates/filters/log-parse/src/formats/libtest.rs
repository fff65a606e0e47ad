//! The lines of Rust's built-in benchmarks, which criterion also prints with `--output-format bencher`.

use records::{Record, Status, field};

use super::{criterion, units};
use crate::parser::{Format, Found, Parse};

pub const FORMAT: Format = Format::text::<Parser>("libtest", &["\ntest ", "bench:", "/deps/", "\\deps\\"]);

#[derive(Default)]
pub struct Parser {
    /// The test that has been named and has no result yet. Its own prints come in between.
    running: Option<String>,
    program: Option<String>,
    /// Failed tests wait for the end, since they are no results in a log without benchmarks.
    failures: Vec<Found>,
    has_benchmarks: bool,
}

impl Parse for Parser {
    fn line(&mut self, line: &str, found: &mut Vec<Found>) -> bool {
        let mut rest = line.trim();
        if let Some((name, after)) = rest.strip_prefix("test ").and_then(|rest| rest.split_once(" ...")) {
            self.fail_running();
            self.running = Some(name.trim().into());
            rest = after.trim();
        } else if let Some(program) = criterion::program(rest) {
            self.fail_running();
            self.program = Some(program);
        }
        let Some(name) = self.running.take() else { return false };
        if let Some(record) = rest.strip_prefix("bench:").and_then(result) {
            self.has_benchmarks = true;
            found.push(Found::named(name, record).of_program(self.program.as_deref()));
        } else if rest == "FAILED" {
            self.fail(name, Status::Failed, "the benchmark panicked");
        } else if rest != "ok" && !rest.starts_with("ignored") {
            self.running = Some(name);
            return false;
        }
        true
    }

    fn expect(&mut self) {
        self.has_benchmarks = true;
    }

    fn finish(&mut self, found: &mut Vec<Found>) {
        self.fail_running();
        if self.has_benchmarks {
            found.append(&mut self.failures);
        }
    }
}

impl Parser {
    fn fail_running(&mut self) {
        if let Some(name) = self.running.take() {
            self.fail(name, Status::Incomplete, "the benchmark printed no time");
        }
    }

    fn fail(&mut self, name: String, status: Status, reason: &str) {
        self.failures.push(Found::failure(Some(name), status, reason).of_program(self.program.as_deref()));
    }
}

/// Reads `1,234.50 ns/iter (+/- 11.20) = 80 MB/s`. A comma always separates thousands.
fn result(text: &str) -> Option<Record> {
    let mut words = text.split_whitespace();
    let (time, unit) = (words.next()?.replace(',', ""), words.next()?.strip_suffix("/iter")?);
    let mut record = Record::default();
    units::set_time(&mut record, field::TIME_MS, &time, unit);
    if let Some((_, rate)) = text.strip_suffix(" MB/s").and_then(|text| text.rsplit_once("= ")) {
        units::set_rate(&mut record, rate, "MB/s");
    }
    Some(record)
}
