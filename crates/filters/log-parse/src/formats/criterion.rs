//! criterion's console. A benchmark is one sample: the middle of its interval.

use records::{Record, Status, field};

use super::units;
use crate::parser::{Format, Found, Parse};
use crate::text::file_name;

pub const FORMAT: Format =
    Format::text::<Parser>("criterion", &["time: ", ": Warming up for ", "/deps/", "\\deps\\"]);

#[derive(Default)]
pub struct Parser {
    /// The previous line, where criterion prints a name that is too long to stand beside its time.
    line_above: String,
    /// The benchmark that has started and has no result yet.
    running: Option<String>,
    /// The last result, to which the next line may add a throughput.
    held: Option<Found>,
    /// The program that cargo is running. Two of them can each have a benchmark of one name.
    program: Option<String>,
}

impl Parse for Parser {
    fn line(&mut self, line: &str, found: &mut Vec<Found>) -> bool {
        let line = line.trim();
        if let (Some(held), Some((_, value, unit))) = (&mut self.held, estimate(line, "thrpt:")) {
            units::set_rate(&mut held.record, value, unit);
            return true;
        }
        found.extend(self.held.take());
        if let Some((name, time, unit)) =
            estimate(line, "time:").filter(|(_, _, unit)| units::time_power(unit).is_some())
        {
            let running = self.running.take();
            let name = if name.is_empty() { running.as_ref().unwrap_or(&self.line_above) } else { name };
            let mut record = Record::default();
            units::set_time(&mut record, field::TIME_MS, time, unit);
            self.held = Some(Found::named(name, record).of_program(self.program.as_deref()));
            return true;
        }
        if let Some((name, _)) =
            line.strip_prefix("Benchmarking ").and_then(|rest| rest.rsplit_once(": Warming up for "))
        {
            self.fail_running(Status::Incomplete, "criterion printed no time", found);
            self.running = Some(name.into());
            return true;
        }
        if line.starts_with("thread '") && line.contains(" panicked at ") {
            self.fail_running(Status::Crashed, line, found);
        } else if let Some(program) = program(line) {
            self.program = Some(program);
        }
        line.clone_into(&mut self.line_above);
        false
    }

    fn finish(&mut self, found: &mut Vec<Found>) {
        found.extend(self.held.take());
        self.fail_running(Status::Incomplete, "the log ends without a time", found);
    }
}

impl Parser {
    fn fail_running(&mut self, status: Status, reason: &str, found: &mut Vec<Found>) {
        if let Some(name) = self.running.take() {
            found.push(Found::failure(Some(name), status, reason).of_program(self.program.as_deref()));
        }
    }
}

/// Cargo's `Running SOURCE (FOLDER/NAME-HASH)`, without the folder and the hash, which differ between builds.
pub fn program(line: &str) -> Option<String> {
    let (rest, _hash) = line.strip_prefix("Running ")?.rsplit_once('-')?;
    let (source, path) = rest.split_once(" (").unwrap_or(("", rest));
    let name = file_name(path).filter(|_| path.contains(['/', '\\']))?;
    Some(format!("{} {name}", source.replace('\\', "/")).trim().to_owned())
}

/// `name label [low unit middle unit high unit]` as the name, the middle and its unit.
fn estimate<'a>(line: &'a str, label: &str) -> Option<(&'a str, &'a str, &'a str)> {
    let (head, interval) = line.strip_suffix(']')?.rsplit_once('[')?;
    let name = head.trim_end().strip_suffix(label)?.trim();
    let [_, _, middle, unit, _, _] = interval.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    Some((name, middle, unit))
}
