//! Records as the lines that py_benchmark.py prints.

use std::fs::File;
use std::io::Write;

use anyhow::{Context, Result};
use cli::{Output, Progress};
use devices::{Kind, Label};
use records::{Record, Status, field};

use crate::args::Args;

const RECORDS_FAILED: &str = "cannot write the records";

/// Prints and counts the verdicts as the cases end.
pub struct Verdicts<'a> {
    args: &'a Args,
    records: Option<File>,
    progress: Progress,
    total: usize,
    pub done: usize,
    pub failed: usize,
    /// The cases that passed a check, and those that ran without one.
    pub correct: usize,
    pub unchecked: usize,
}

impl<'a> Verdicts<'a> {
    pub fn new(args: &'a Args, total: usize) -> Result<Self> {
        let records = args.records.as_deref().map(|path| File::create(cli::paths::from_text(path)));
        let records = records.transpose().context(RECORDS_FAILED)?;
        let progress = Progress::start();
        progress.update(0, total as u64, String::new);
        Ok(Self { args, records, progress, total, done: 0, failed: 0, correct: 0, unchecked: 0 })
    }

    pub fn add(&mut self, record: &Record) -> Result<()> {
        if let Some(file) = &mut self.records {
            let mut line = Vec::new();
            records::write_json(&mut line, record.iter())?;
            cli::ignore_closed_pipe(file.write_all(&line)).context(RECORDS_FAILED)?;
        }
        self.progress.suspend(|| say(&lines(record, self.args.profiling)))?;
        self.done += 1;
        match record.status() {
            Status::Ok if is_unchecked(record) => self.unchecked += 1,
            Status::Ok => self.correct += 1,
            _ => {}
        }
        if record.status().is_failure() {
            self.failed += 1;
            if self.args.stops_at_failure() {
                let case = cli::printable(record.text(field::CASE).unwrap_or_default());
                cli::write_stderr(format!("dir test fail : {case}\n").as_bytes());
            }
        }
        self.progress.update(self.done as u64, self.total as u64, || format!("{} failed", self.failed));
        Ok(())
    }

    /// Takes the progress bar off the screen, and gives the number of failed cases.
    pub fn finish(self) -> usize {
        self.failed
    }
}

/// Prints a line. A reader that has left changes no verdict.
pub fn say(line: &str) -> Result<()> {
    let mut out = Output::stdout()?;
    cli::ignore_closed_pipe(writeln!(out, "{line}").and_then(|()| out.finish()))
}

fn is_unchecked(record: &Record) -> bool {
    record.text("checked") == Some("false")
}

fn lines(record: &Record, says_profiling: bool) -> String {
    let name = cli::printable(record.text("kernel").or(record.text(field::CASE)).unwrap_or_default());
    let mut lines = vec![format!("Start running {name}")];
    if says_profiling {
        lines.push(format!("profiling  {name}"));
    }
    lines.push(match record.status() {
        Status::Ok if is_unchecked(record) => format!("{name} precision not checked"),
        Status::Ok => format!("{name} precision correct"),
        Status::Wrong => format!("{name} precision error"),
        Status::Skipped => {
            format!("{name} skipped: {}", cli::printable(record.text(field::ERROR).unwrap_or_default()))
        }
        // This number is py_benchmark.py's code for a case that it could not run.
        _ => format!("{name} precision error = 9999999997ms"),
    });
    if let Some(time) = record.text(field::TIME_MS).and_then(|text| text.parse::<f64>().ok()) {
        let kind = record.text(field::DEVICE).and_then(Label::kind_in).unwrap_or(Kind::Cpu);
        let count = record.text("samples").unwrap_or("1");
        lines.push(if kind == Kind::Cpu {
            format!("{name} : Running  {count}  times, the average execution time is  [{time}]  ms.")
        } else if kind.is_gpu() {
            format!("average latency = {time:.10}ms")
        } else {
            // A record has six digits, and scaling must not add more.
            format!("{name} Task Duration(us) : {}", (time * 1e12).round() / 1e9)
        });
    }
    lines.join("\n")
}
