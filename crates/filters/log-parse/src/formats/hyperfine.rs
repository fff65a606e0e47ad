//! hyperfine's JSON, where each run is a sample, and its console, which has only the mean.

use std::collections::HashSet;

use records::{Record, Settings, Status, field, number};
use serde_json::Value;

use super::units;
use crate::identity::Namesakes;
use crate::json::is_cut;
use crate::parser::{Format, Found, Parse};
use crate::text::{items, text};

pub const FORMAT: Format = Format::json::<Parser>("hyperfine", &["\nBenchmark "], &["results"]);

const REMEDY: &str = "name each with --command-name";
/// The console rounds a mean to a millisecond or finer.
const ROUNDING_MS: f64 = 0.501;

#[derive(Default)]
pub struct Parser {
    /// The console's results wait for the end of the log, since JSON with every run may follow and replace them.
    /// Each has its number in the run of hyperfine.
    console: Vec<(String, Found)>,
    /// hyperfine exports again after each command, so a pipe gets the first results many times.
    exported: HashSet<String>,
}

impl Parse for Parser {
    fn line(&mut self, line: &str, _: &mut Vec<Found>) -> bool {
        if let Some((number, command)) = heading(line) {
            let name = Some(command.trim().into());
            self.console
                .push((number.into(), Found::failure(name, Status::Incomplete, "hyperfine printed no time")));
            return true;
        }
        let (Some((_, last)), line) = (self.console.last_mut(), line.trim()) else { return false };
        if let Some((_, figures)) = line.strip_prefix("Time (").and_then(|rest| rest.split_once("):")) {
            let mut words = figures.split_whitespace();
            last.record.clear();
            units::set_time(
                &mut last.record,
                field::TIME_MS,
                words.next().unwrap_or(""),
                words.next().unwrap_or(""),
            );
        } else if line.starts_with("Warning: Ignoring non-zero exit code")
            || line.starts_with("Error: Command terminated")
        {
            last.record.clear();
            last.record.fail(Status::Failed, "the command exited with a status other than 0");
        } else {
            return false;
        }
        true
    }

    fn document(&mut self, document: &Value, found: &mut Vec<Found>) {
        let results = items(&document["results"]).filter(|result| result["command"].is_string());
        if results.clone().next().is_none() {
            return;
        }
        let mut namesakes = Namesakes::default();
        for (index, result) in results.filter(|result| !is_cut(result)).enumerate() {
            let name = text(&result["command"]);
            let parameters = result["parameters"].as_object().into_iter().flatten();
            let options: Settings = parameters.map(|(name, value)| (name, text(value))).collect();
            let is_new = self.exported.insert(format!("{index} {result}"));
            if is_new && let Some(shown) = self.console.iter().rposition(|(_, shown)| shows(shown, result)) {
                self.console.remove(shown);
            }
            for record in runs(result) {
                let one = Found { options: options.clone(), ..Found::named(&name, record) };
                found.extend(Some(namesakes.check(one, index, REMEDY)).filter(|_| is_new));
            }
        }
        if is_cut(document) {
            found.push(Found::cut_off());
        }
    }

    fn finish(&mut self, found: &mut Vec<Found>) {
        let mut namesakes = Namesakes::default();
        for (number, one) in self.console.drain(..) {
            if number == "1" {
                namesakes = Namesakes::default();
            }
            found.push(namesakes.check(one, number, REMEDY));
        }
    }
}

/// Whether `shown`, from the console, can be of the same run as the exported `result`.
fn shows(shown: &Found, result: &Value) -> bool {
    let means = shown.record.text(field::TIME_MS).and_then(number::to_f64).zip(result["mean"].as_f64());
    shown.name.as_deref() == result["command"].as_str()
        && means.is_none_or(|(printed, seconds)| (printed - 1000.0 * seconds).abs() < ROUNDING_MS)
}

/// Whether `line` is hyperfine's name for a command that it timed, which may be a driver that we know.
pub fn names_a_command(line: &str) -> bool {
    heading(line).is_some()
        || line.trim_end().ends_with(" ran")
        || [" times faster than ", " times slower than "].iter().any(|words| line.contains(words))
}

/// The number and the command in a heading such as `Benchmark 1: command`.
fn heading(line: &str) -> Option<(&str, &str)> {
    let heading = line.strip_prefix("Benchmark ")?.trim_start_matches('#').split_once(": ");
    heading.filter(|(number, _)| number.parse::<u32>().is_ok())
}

fn runs(result: &Value) -> Vec<Record> {
    let times = result["times"].as_array().map_or(std::slice::from_ref(&result["mean"]), Vec::as_slice);
    let run = |(index, time): (usize, &Value)| {
        let mut record = Record::default();
        match result["exit_codes"].get(index).map(text).as_deref() {
            None | Some("0") => units::set_time(&mut record, field::TIME_MS, &text(time), "s"),
            Some("") => record.fail(Status::Crashed, "the command was killed"),
            Some(status) => record.fail(Status::Failed, &format!("exit status {status}")),
        }
        record
    };
    times.iter().enumerate().map(run).collect()
}
