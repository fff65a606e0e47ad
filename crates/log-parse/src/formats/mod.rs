//! One module per tool whose output we read.

mod miopen;

use records::{Record, Status, number};
use regex::Regex;

/// One measurement, before it is named.
#[derive(Clone, Default)]
pub struct Found {
    /// The command that produced it, if the log shows that.
    pub command: Option<String>,
    /// The benchmark's name, or which of the command's results this is.
    pub name: Option<String>,
    /// Whether it comes from a driver that runs one problem, rather than from a suite of benchmarks.
    pub is_lone: bool,
    /// Its status and metrics.
    pub record: Record,
}

/// A parser of one log.
pub trait Parse {
    /// Takes the next line, and says whether it was certainly this format's.
    fn line(&mut self, line: &str, found: &mut Vec<Found>) -> bool;

    /// Takes the end of the log.
    fn finish(&mut self, _found: &mut Vec<Found>) {}
}

/// A command that a library logged.
pub struct LoggedCommand {
    pub words: Vec<String>,
    /// Equal for commands that measure the same thing.
    pub key: String,
}

pub struct Format {
    name: &'static str,
    /// Makes a parser, given the command that printed the log if that is known.
    pub parser: fn(Option<&str>) -> Box<dyn Parse>,
    pub logged_command: Option<fn(&str) -> Option<LoggedCommand>>,
}

const FORMATS: &[Format] =
    &[Format { name: "miopen", parser: miopen::parser, logged_command: Some(miopen::logged_command) }];

pub fn names() -> impl Iterator<Item = &'static str> {
    FORMATS.iter().map(|format| format.name)
}

/// The format called `name`, or all.
pub fn chosen(name: Option<&str>) -> impl Iterator<Item = &'static Format> {
    FORMATS.iter().filter(move |format| name.is_none_or(|name| name.eq_ignore_ascii_case(format.name)))
}

/// Compiles one of our own patterns. They use ASCII classes, which compile ten times faster.
pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("our own patterns are valid")
}

/// Sets the time `name` from a number of milliseconds, or fails the record if that is no time.
fn set_time(record: &mut Record, name: &str, milliseconds: &str) {
    match number::to_f64(milliseconds) {
        Some(time) if time >= 0.0 => record.set_number(name, milliseconds),
        _ => record.fail(Status::Failed, &format!("the reported time is {milliseconds}")),
    }
}
