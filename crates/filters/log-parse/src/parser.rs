//! What every log format provides: a [`Format`] that makes a parser, and the measurements that it finds.

use records::{Record, Settings, Status, field};
use serde_json::Value;

use crate::formats::units;
use crate::json::{Benchmarks, Document};

/// One measurement, before it is named.
#[derive(Clone, Default)]
pub struct Found {
    /// The command that produced it, if the log shows that.
    pub command: Option<String>,
    /// The benchmark's name, or which of the command's results this is.
    pub name: Option<String>,
    /// What the log states of the work that was measured, such as a model or a number of ranks.
    pub settings: Settings,
    /// What it states of how that was done, such as the program or its threads.
    pub options: Settings,
    /// Whether it comes from a driver that runs one problem, rather than from a suite of benchmarks.
    pub is_single_problem: bool,
    /// Whether `command` is a case that the program named itself, which tells its results apart in any log.
    pub is_own_case: bool,
    /// The number of the process that measured it, if the format shows where one ends and the next begins.
    pub process: Option<usize>,
    /// The measurement's status and metrics.
    pub record: Record,
}

impl Found {
    /// One benchmark of a suite.
    pub fn named(name: impl Into<String>, record: Record) -> Self {
        Self { name: Some(name.into()), record, ..Self::default() }
    }

    /// One benchmark of a suite, which took `time` in `unit`.
    pub fn timed(name: impl Into<String>, time: &str, unit: &str) -> Self {
        let mut record = Record::default();
        units::set_time(&mut record, field::TIME_MS, time, unit);
        Self::named(name, record)
    }

    /// The same result, as one of `program` if that is known. Two programs can each have a benchmark of one name.
    pub fn of_program(mut self, program: Option<&str>) -> Self {
        self.options.set("program", program.unwrap_or_default());
        self
    }

    /// A failure of the benchmark `name`, or of the whole run.
    pub fn failure(name: Option<String>, status: Status, reason: &str) -> Self {
        let mut record = Record::default();
        record.fail(status, reason);
        Self { name, record, ..Self::default() }
    }

    /// The failure that stands for the missing end of a JSON document, so that lost results cannot pass a gate.
    pub fn cut_off() -> Self {
        Self::failure(None, Status::Incomplete, "the JSON is cut off; later results are missing")
    }
}

/// A parser of one log.
pub trait Parse {
    /// Takes the next line, and says whether it was certainly this format's.
    fn line(&mut self, _line: &str, _found: &mut Vec<Found>) -> bool {
        false
    }

    /// The whole lines at the start of `text` that are certainly this format's and hold no result.
    /// The scanner skips them unread.
    fn skippable_lines(&self, _text: &[u8]) -> input::Span {
        input::Span::default()
    }

    /// Takes a JSON document, which may be another format's.
    fn document(&mut self, _document: &Value, _found: &mut Vec<Found>) {}

    /// Takes a JSON document and its list of `benchmarks`, which the document itself no longer holds.
    fn benchmarks(&mut self, _document: &Value, _benchmarks: &mut Benchmarks, _found: &mut Vec<Found>) {}

    /// Takes all that was read of a JSON document.
    fn whole_document(&mut self, document: &mut Document, found: &mut Vec<Found>) {
        self.document(&document.head, found);
        self.benchmarks(&document.head, &mut document.benchmarks, found);
    }

    /// Learns that the user has named this format, so that it may take what could also be another's.
    fn expect(&mut self) {}

    /// Learns the name of the file that holds the log.
    fn file_name(&mut self, _name: &str) {}

    /// Takes the end of the log.
    fn finish(&mut self, _found: &mut Vec<Found>) {}
}

/// A command that a library logged.
pub struct LoggedCommand {
    pub words: Vec<String>,
    /// Text that is equal for commands that measure the same thing.
    pub key: String,
}

/// A tool whose output `log-parse` reads.
pub struct Format {
    /// The name that `--format` takes.
    pub name: &'static str,
    /// Words in any letter case. The parser sees no line until one has come, and then only the last few before it. So a
    /// line that may stand far above its results, such as a command, needs a clue of its own. `\n` stands for the start
    /// or the end of a trimmed line.
    pub clues: &'static [&'static str],
    /// Makes a parser, given the command that printed the log if that is known.
    pub parser: fn(Option<&str>) -> Box<dyn Parse>,
    /// Finds the driver command in a line of an application's log, for `--commands`.
    pub logged_command: Option<fn(&str) -> Option<LoggedCommand>>,
    /// The top-level keys that tell the tool's JSON documents from a program's own prints.
    pub document_keys: &'static [&'static str],
}

impl Format {
    /// A format of text lines, whose parser `P` does not need to know the command.
    pub const fn text<P: Parse + Default + 'static>(
        name: &'static str,
        clues: &'static [&'static str],
    ) -> Self {
        Self::json::<P>(name, clues, &[])
    }

    /// A format that has JSON documents with these top-level keys, and may have text lines too.
    pub const fn json<P: Parse + Default + 'static>(
        name: &'static str,
        clues: &'static [&'static str],
        document_keys: &'static [&'static str],
    ) -> Self {
        Self { name, clues, parser: |_| Box::new(P::default()), logged_command: None, document_keys }
    }
}
