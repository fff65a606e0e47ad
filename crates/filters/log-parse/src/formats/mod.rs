//! One module per tool whose output we read.

mod blas;
mod criterion;
mod cutlass;
mod gbench;
mod go;
mod hyperfine;
mod miopen;
pub mod names;
mod nvbench;
mod pytest;
pub mod rule;
mod table;
mod units;

use records::{Record, Status};
use regex::Regex;
use serde_json::Value;

/// One measurement, before it is named.
#[derive(Clone, Default)]
pub struct Found {
    /// The command that produced it, if the log shows that.
    pub command: Option<String>,
    /// The file name of the program that holds the benchmark, if the log shows that.
    pub program: Option<String>,
    /// What else tells it from other benchmarks of its name, in any log.
    pub identity: Option<String>,
    /// The benchmark's name, or which of the command's results this is.
    pub name: Option<String>,
    /// Whether it comes from a driver that runs one problem, rather than from a suite of benchmarks.
    pub is_lone: bool,
    /// Its status and metrics.
    pub record: Record,
}

impl Found {
    /// One benchmark of a suite.
    fn named(name: impl Into<String>, record: Record) -> Self {
        Self { name: Some(name.into()), record, ..Self::default() }
    }

    /// A failure of the benchmark `name`, or of the whole run.
    fn failure(name: Option<String>, status: Status, reason: &str) -> Self {
        let mut record = Record::default();
        record.fail(status, reason);
        Self { name, record, ..Self::default() }
    }

    /// Stands for whatever a document would have gone on to say, so that its loss cannot pass a gate.
    fn cut_off() -> Self {
        Self::failure(None, Status::Incomplete, "the JSON is cut off; later results are missing")
    }
}

/// A parser of one log.
pub trait Parse {
    /// Takes the next line, and says whether it was certainly this format's.
    fn line(&mut self, _line: &str, _found: &mut Vec<Found>) -> bool {
        false
    }

    /// The whole lines at the start of `text` that are certainly this format's, and say nothing.
    fn noise(&self, _text: &[u8]) -> input::Span {
        input::Span::default()
    }

    /// Takes a JSON document, which may be another format's.
    fn document(&mut self, _document: &Value, _found: &mut Vec<Found>) {}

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

const FORMATS: &[Format] = &[
    Format { name: "miopen", parser: miopen::parser, logged_command: Some(miopen::logged_command) },
    Format { name: "hipblaslt", parser: blas::hipblaslt, logged_command: Some(blas::hipblaslt_command) },
    Format { name: "rocblas", parser: blas::rocblas, logged_command: Some(blas::rocblas_command) },
    plain::<gbench::Parser>("gbench"),
    plain::<nvbench::Parser>("nvbench"),
    plain::<cutlass::Parser>("cutlass"),
    plain::<hyperfine::Parser>("hyperfine"),
    plain::<go::Parser>("go"),
    plain::<criterion::Parser>("criterion"),
    plain::<pytest::Parser>("pytest-benchmark"),
];

const fn plain<P: Parse + Default + 'static>(name: &'static str) -> Format {
    Format { name, parser: |_| Box::new(P::default()), logged_command: None }
}

/// Whether `line` is what a shell or a runtime says of a program that died.
fn is_crash(line: &str) -> bool {
    ["Memory access fault by GPU", "(core dumped)", "Segmentation fault", "terminate called "]
        .iter()
        .any(|words| line.contains(words))
}

/// A program without its folder, since each build has its own.
fn file_name(path: &str) -> Option<String> {
    path.trim().rsplit(['/', '\\']).next().map(str::to_owned)
}

/// The items of `value`, if it is an array.
fn items(value: &Value) -> impl Iterator<Item = &Value> + Clone {
    value.as_array().into_iter().flatten()
}

/// A scalar as text. A number has the fewest digits that give the same double.
fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.as_f64().map_or_else(|| other.to_string(), |number| number.to_string()),
    }
}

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
