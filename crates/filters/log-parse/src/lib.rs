//! `log-parse`: benchmark logs in, one record per measurement out.
//!
//! The `scanner` offers each line of a log to every parser in `formats`, so nothing has to be detected
//! and one log may mix tools; JSON goes to them whole, from `documents`.
//! What they find is named in `naming`: by the benchmark in a raw log, by the
//! command in a `drv-run` record.

mod args;
mod commands;
mod documents;
mod formats;
mod naming;
mod scanner;
mod sink;

use std::path::Path;

use anyhow::{Result, bail, ensure};
use cli::{Exit, note};
use input::{Input, Line};
use records::{BadRecord, Reader, Record, field};

pub use args::Args;
use formats::Found;
use naming::Programs;
use scanner::{Choice, Scanner};
use sink::Sink;

/// Runs the filter.
pub fn run(args: Args) -> Result<Exit> {
    if args.commands {
        return commands::run(&args);
    }
    let mut parser = Parser {
        choice: Choice::new(&args)?,
        sink: Sink::new()?,
        programs: Programs::default(),
        troubles: 0,
    };
    // One bad input does not keep the results in the others from coming out.
    for path in input::or_stdin(&args.files) {
        if let Err(error) = parser.parse_file(path) {
            parser.trouble(error)?;
        }
    }
    let has_failure = parser.sink.finish()?;
    Ok(if parser.troubles > 0 { Exit::Status(2) } else { Exit::bad_if(args.strict && has_failure) })
}

struct Parser {
    choice: Choice,
    sink: Sink,
    /// Of all raw logs, whose records have no command to keep them apart.
    programs: Programs,
    troubles: usize,
}

impl Parser {
    fn trouble(&mut self, error: anyhow::Error) -> Result<()> {
        if self.sink.is_broken() {
            return Err(error);
        }
        note!("{error:#}");
        self.troubles += 1;
        Ok(())
    }

    fn parse_file(&mut self, path: &Path) -> Result<()> {
        let mut input = Input::open(path)?;
        if holds_records(&mut input)? { self.parse_records(input) } else { self.parse_raw(input) }
    }

    fn parse_raw(&mut self, mut input: Input<'_>) -> Result<()> {
        let name = input.name().to_owned();
        let mut count = 0;
        let mut emit = |found: Found| {
            count += 1;
            self.sink.write(&naming::in_raw_log(self.programs.tell_apart(found), &name))
        };
        Scanner::new(&self.choice, None).scan(&mut input, &mut emit)?;
        ensure!(count > 0, "{name}: no result of {} was found", self.choice.describe());
        Ok(())
    }

    fn parse_records(&mut self, input: Input<'_>) -> Result<()> {
        let mut reader = Reader::new(input)?;
        let mut run = Record::default();
        loop {
            match reader.read(&mut run) {
                Ok(true) => self.parse_run(&mut run)?,
                Ok(false) => return Ok(()),
                Err(error) if error.is::<BadRecord>() => self.trouble(error)?,
                Err(error) => return Err(error),
            }
        }
    }

    /// One `drv-run` record. One without a log is a measurement already, and passes through.
    fn parse_run(&mut self, run: &mut Record) -> Result<()> {
        if [field::LOG, field::LOG_FILE, field::SECONDS].iter().all(|name| run.get(name).is_none())
            || run.get(field::TIME_MS).is_some()
        {
            return self.sink.write(run);
        }
        let (mut found, mut programs) = (Vec::new(), Programs::default());
        let scanned = log_of(run).and_then(|mut log| {
            Scanner::new(&self.choice, run.text(field::CASE)).scan(&mut log, &mut |one| {
                found.push(programs.tell_apart(one));
                Ok(())
            })
        });
        if let Err(error) = scanned {
            run.fail(records::Status::Incomplete, &format!("{error:#}"));
        }
        run.remove(field::LOG);
        naming::in_run(found, run).iter().try_for_each(|record| self.sink.write(record))
    }
}

/// The log of a `drv-run` record.
fn log_of(run: &Record) -> Result<Input<'_>> {
    match (run.text(field::LOG), run.text(field::LOG_FILE)) {
        (None, Some(path)) => Input::open(Path::new(path)),
        (log, _) => {
            let case = cli::excerpt(run.text(field::CASE).unwrap_or("a run"), 200);
            Ok(Input::buffered(format!("the log of {case}"), log.unwrap_or_default().as_bytes()))
        }
    }
}

/// Whether `input` holds records rather than a raw log, by its first few lines.
fn holds_records(input: &mut Input<'_>) -> Result<bool> {
    const LOOK_AHEAD: usize = 4;
    let mut head: Vec<Line> = Vec::new();
    let mut line = Line::default();
    let mut is_records = false;
    while !is_records && head.len() < LOOK_AHEAD && input.read(&mut line)? {
        if !line.is_blank_or_comment() {
            is_records = records::is_record_start(line.content());
            head.push(std::mem::take(&mut line));
        }
    }
    if head.is_empty() {
        bail!("{}: the input is empty", input.name());
    }
    input.unread(head.into_iter());
    Ok(is_records)
}
