//! `--serve`: one worker process takes request after request, and is replaced when a kernel may have damaged it.
//!
//! A thread writes the requests into a pipe, from which each worker takes only the line that it is about to run.
//! The next worker thus goes on where the last one ended.

use std::io::{self, PipeWriter, Write};
use std::os::fd::AsRawFd;

use anyhow::{Result, bail, ensure};
use child::{End, Event, Limits, Stamp, Supervisor, Wiring};
use cli::{Exit, Output};
use records::{Record, field};

use crate::args::Args;
use crate::requests::Requests;
use crate::supervise::{check_refusal, finish_report, note_problems, worker_command};
use crate::worker::{BAD_LINE, IS_LAST, IS_TROUBLE, REQUESTS_VARIABLE, STAGE, TROUBLE};

pub fn run(args: &Args) -> Result<Exit> {
    let cases: Vec<_> = args.cases.iter().filter(|path| path.as_os_str() != "-").collect();
    ensure!(cases.len() <= 1, "--serve answers each line with one record, so it takes one CASE at most");
    let case = cases.first().map(cli::paths::to_text);
    let mut supervisor = Supervisor::new()?;
    let (reader, writer) = io::pipe()?;
    let requests = child::keeper::inheritable(reader)?;
    std::thread::Builder::new().spawn(move || feed(case, writer))?;
    let (mut out, mut status) = (Output::stdout()?, 0);
    loop {
        let mut command = worker_command();
        command.env(REQUESTS_VARIABLE, requests.as_raw_fd().to_string());
        let mut answers = Answers::new(&mut out, &mut status);
        let (wiring, limits) = (Wiring::Separate { input: &[] }, Limits::with_timeout(None));
        let end = supervisor.run(command, wiring, limits, None, |event| match event {
            Event::Stdout(bytes) => answers.take_in(bytes),
            Event::Stderr(bytes) => io::stderr().write_all(bytes).or(Ok(())),
        })?;
        check_refusal(&end)?;
        if let Some(mut record) = answers.unfinished.take() {
            finish_report(&mut record, &end);
            record.set_flag(IS_LAST, true);
            answers.print(record)?;
        }
        match end {
            End::Interrupted(signal) => return Ok(Exit::Signal(signal)),
            _ if answers.needs_new_worker => {}
            _ if end.is_success() => return Ok(Exit::Status(status)),
            _ => bail!("the worker ended between two requests: {end}"),
        }
    }
}

/// Passes the requests on. A line that is no request is passed on as such, since it needs its answer too.
fn feed(case: Option<String>, mut pipe: PipeWriter) -> io::Result<()> {
    for request in Requests::of_stdin(case.clone()) {
        let request = request.unwrap_or_else(|error| {
            let mut record = Record::default();
            record.set_text(field::CASE, case.as_deref().unwrap_or_default());
            record.set_text(BAD_LINE, &format!("{error:#}"));
            record
        });
        let mut line = Vec::new();
        records::write_json(&mut line, request.iter())?;
        pipe.write_all(&line)?;
    }
    Ok(())
}

/// Turns one worker's reports into answers.
struct Answers<'a> {
    out: &'a mut Output,
    status: &'a mut u8,
    /// Holds the worker's `run_id`.
    process: Record,
    /// Tells when the current request began.
    stamp: Stamp,
    line: Vec<u8>,
    unfinished: Option<Record>,
    needs_new_worker: bool,
}

impl<'a> Answers<'a> {
    fn new(out: &'a mut Output, status: &'a mut u8) -> Self {
        let (stamp, mut process) = (Stamp::now(), Record::default());
        stamp.describe(&mut process);
        Self { out, status, process, stamp, line: Vec::new(), unfinished: None, needs_new_worker: false }
    }

    fn take_in(&mut self, bytes: &[u8]) -> io::Result<()> {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend_from_slice(piece);
            if !piece.ends_with(b"\n") {
                break;
            }
            let (line, mut record) = (std::mem::take(&mut self.line), Record::default());
            if self.needs_new_worker || records::parse_json(&line, &mut record).is_err() {
                continue;
            }
            if self.unfinished.take().is_none() {
                self.stamp = Stamp::now();
            }
            if record.get(STAGE).is_some() {
                self.unfinished = Some(record);
            } else {
                self.print(record)?;
            }
        }
        Ok(())
    }

    fn print(&mut self, mut record: Record) -> io::Result<()> {
        self.needs_new_worker = record.get(IS_LAST).is_some();
        let is_trouble = record.get(IS_TROUBLE).is_some();
        *self.status =
            (*self.status).max(if is_trouble { TROUBLE } else { record.status().is_failure().into() });
        record.remove(IS_LAST);
        record.remove(IS_TROUBLE);
        self.stamp.describe(&mut record);
        record.set_text(field::RUN_ID, self.process.text(field::RUN_ID).unwrap_or_default());
        // The note comes first, so that a search does not take it for the next configuration's.
        note_problems(record.text(field::CASE).unwrap_or_default(), &record);
        records::write_json(&mut *self.out, record.iter())?;
        self.out.flush()
    }
}
