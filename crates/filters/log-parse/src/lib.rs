//! `log-parse`: benchmark logs in, one record per measurement out.
//!
//! The `scanner` offers each line of a log to the parser of every one of the `formats` that the log has shown a clue
//! of, so one log may mix tools; JSON goes to them whole, from `json`. `identity` tells their results apart by the
//! settings that the log states. `naming` then gives each its case: the benchmark in a raw log, the command in a
//! `drv-run` record.

mod args;
mod commands;
mod formats;
mod identity;
mod json;
mod naming;
mod parser;
mod runs;
mod scanner;
mod sink;
mod text;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cli::{Exit, note};
use input::Input;
use records::{BadRecord, Reader, Record, field};

use args::Args;
use identity::Identities;
use naming::Processes;
use parser::Found;
use runs::{Run, holds_records, log_of};
use scanner::{Choice, Origin, Scanner};
use sink::Sink;

/// Runs the filter.
pub fn run(args: Args) -> Result<Exit> {
    if args.commands {
        return commands::run(&args);
    }
    let mut filter = Filter {
        choice: Choice::new(&args)?,
        sink: Sink::new()?,
        identities: Identities::default(),
        failure_logs: args.failure_logs,
        bad_inputs: 0,
    };
    let result = filter.parse_files(&args.files);
    if filter.bad_inputs > 0 {
        cli::ignore_closed_pipe(result)?;
        return Ok(Exit::Status(2));
    }
    if !args.strict {
        return result.map(|()| Exit::Good);
    }
    let has_failure = filter.sink.has_failure();
    cli::verdict_if_reader_left(result.map(|()| Exit::bad_if(has_failure)), has_failure)
}

struct Filter {
    choice: Choice,
    sink: Sink,
    /// The benchmarks of all raw logs, whose records have no command to keep them apart.
    identities: Identities,
    failure_logs: Option<PathBuf>,
    bad_inputs: usize,
}

impl Filter {
    /// Reads every input. A bad one does not keep the results in the others from coming out.
    fn parse_files(&mut self, files: &[PathBuf]) -> Result<()> {
        // rocprofv3 writes the kernels and the copies of one timeline to two files.
        let copies_of = |path: &Path| formats::copy_trace_of(path).filter(|copies| files.contains(copies));
        let copy_traces: Vec<PathBuf> = files.iter().filter_map(|path| copies_of(path)).collect();
        for path in input::or_stdin(files) {
            let parsed = match copies_of(path) {
                Some(copies) => self.parse_as_one(path, &copies),
                None if copy_traces.iter().any(|copies| copies == path) => Ok(()),
                None => self.parse_file(path),
            };
            if let Err(error) = parsed {
                self.report_bad_input(error)?;
            }
        }
        Ok(())
    }

    /// Prints `error` and goes on, unless it is the output that failed.
    fn report_bad_input(&mut self, error: anyhow::Error) -> Result<()> {
        if self.sink.is_broken() {
            return Err(error);
        }
        note!("{error:#}");
        self.bad_inputs += 1;
        Ok(())
    }

    fn parse_file(&mut self, path: &Path) -> Result<()> {
        let mut input = Input::open(path)?;
        if holds_records(&mut input)? { self.parse_records(input) } else { self.parse_raw(input) }
    }

    fn parse_as_one(&mut self, first: &Path, second: &Path) -> Result<()> {
        let open = |path: &Path| File::open(path).with_context(|| path.display().to_string());
        let both = open(first)?.chain(&b"\n"[..]).chain(open(second)?);
        self.parse_raw(Input::new(first.display().to_string(), both))
    }

    fn parse_raw(&mut self, mut input: Input<'_>) -> Result<()> {
        let name = input.name().to_owned();
        ensure!(
            !self.choice.is(formats::WALL),
            "{name}: --format wall needs drv-run's records, which have the duration"
        );
        let mut count = 0;
        let mut processes = Processes::default();
        let emit = |mut found: Vec<Found>| {
            count += found.len();
            self.identities.name_so_far(&mut found);
            found.into_iter().try_for_each(|mut one| {
                processes.identify(&mut one, &name);
                self.sink.write(&naming::in_raw_log(one, &name))
            })
        };
        let unread =
            Scanner::new(&self.choice, Origin { name: &name, command: None }).scan(&mut input, emit)?;
        ensure!(
            count > 0,
            "{name}: no result of {} was found{}",
            self.choice.describe(),
            unread.advice(&name)
        );
        Ok(())
    }

    fn parse_records(&mut self, input: Input<'_>) -> Result<()> {
        let mut reader = Reader::new(input)?;
        let mut run = Record::default();
        loop {
            match reader.read(&mut run) {
                Ok(true) => self.parse_run(&mut run)?,
                Ok(false) => return Ok(()),
                Err(error) if error.is::<BadRecord>() => self.report_bad_input(error)?,
                Err(error) => return Err(error),
            }
        }
    }

    /// Parses the log of one `drv-run` record. A record without a log is a measurement already, and passes through.
    fn parse_run(&mut self, record: &mut Record) -> Result<()> {
        let Some(run) = Run::of(record) else { return self.sink.write(record) };
        let mut found = Vec::new();
        if self.choice.is(formats::WALL) {
            found.extend(run.duration());
        }
        let scanned = log_of(record).and_then(|mut log| {
            let name = log.name().to_owned();
            Scanner::new(&self.choice, Origin { name: &name, command: run.command }).scan(&mut log, |more| {
                found.extend(more);
                Ok(())
            })
        });
        let mut hint = String::new();
        match scanned {
            Ok(unread) if found.is_empty() => hint = unread.hint(),
            Ok(_) => {}
            Err(error) => record.fail(records::Status::Incomplete, &format!("{error:#}")),
        }
        let log = self.failure_logs.as_ref().zip(record.text(field::LOG).map(str::to_owned));
        record.remove(field::LOG);
        for mut result in naming::in_run(found, record, &hint) {
            if let Some((folder, log)) = log.as_ref().filter(|_| result.status().is_failure()) {
                result.set_text(field::LOG_FILE, &cli::paths::to_text(runs::keep_log(log, folder)?));
            }
            self.sink.write(&result)?;
        }
        Ok(())
    }
}
