//! Runs a worker process, and makes an answer of each request that it begins, whatever becomes of it.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Result, ensure};
use child::{End, EndKind, Event, Limits, Stamp, Supervisor, Wiring};
use cli::{Output, note};
use records::{Record, Status, field};

use crate::worker::{DUMP_VARIABLE, IS_LAST, IS_TROUBLE, REFUSED, STAGE, TROUBLE};

/// What became of a request.
pub struct Answer {
    pub record: Record,
    /// The exit status that this answer calls for.
    pub status: u8,
}

impl Answer {
    pub fn print(&self, out: &mut Output) -> io::Result<()> {
        records::write_json(out, self.record.iter())?;
        out.flush()
    }

    pub fn note_problems(&self) {
        let case = self.record.text(field::CASE).unwrap_or_default();
        for name in [field::WARNING, field::ERROR] {
            match self.record.text(name) {
                Some(message) if message.contains(case) => note!("{message}"),
                Some(message) => note!("{}: {message}", cli::printable(case)),
                None => {}
            }
        }
    }
}

/// This program with its own arguments, as a worker.
pub fn worker_command() -> Command {
    let mut arguments = std::env::args_os();
    let mut command = Command::new("/proc/self/exe");
    command.arg0(arguments.next().unwrap_or_default()).arg("--worker").args(arguments);
    command.env_remove(DUMP_VARIABLE);
    child::signals::kill_when_orphaned(&mut command);
    command
}

/// Runs a worker on `request`, or on those that it finds itself, and hands each answer to `deliver`.
///
/// It returns how the worker ended, and whether its last answer left the further requests to a new worker.
pub fn run_worker(
    supervisor: &mut Supervisor,
    command: Command,
    request: Option<&Record>,
    deliver: impl FnMut(Answer) -> io::Result<()>,
) -> Result<(End, bool)> {
    let (mut input, mut process, stamp) = (Vec::new(), Record::default(), Stamp::now());
    stamp.describe(&mut process);
    let mut reports = Reports { deliver, process, stamp, line: Vec::new(), state: State::Idle };
    if let Some(request) = request {
        records::write_json(&mut input, request.iter())?;
        let mut record = Record::default();
        record.set_text(field::CASE, request.text(field::CASE).unwrap_or_default());
        record.set_text(STAGE, "starting");
        reports.state = State::Working(record);
    }
    // The worker keeps its own time limits, which differ from stage to stage.
    let (wiring, limits) = (Wiring::Separate { input: &input }, Limits::with_timeout(None));
    let end = supervisor.run(command, wiring, limits, None, |event| match event {
        Event::Stdout(bytes) => reports.take_in(bytes),
        Event::Stderr(bytes) => {
            cli::write_stderr(bytes);
            Ok(())
        }
    })?;
    ensure!(end.kind() != EndKind::NotStarted, "cannot start a worker: {end}");
    // A worker that got no memory or no thread says nothing about its case.
    ensure!(end != End::Exited(REFUSED.into()), "the machine refused the worker what it needs");
    let needs_successor = !matches!(reports.state, State::Idle);
    if let State::Working(record) = &reports.state {
        reports.answer(as_failure(record.clone(), &end))?;
    }
    Ok((end, needs_successor))
}

enum State {
    /// The worker has answered all that it began.
    Idle,
    /// The worker is on a request, and this is its latest report.
    Working(Record),
    /// The worker has given its last answer.
    Retired,
}

/// Turns one worker's reports into answers.
struct Reports<F> {
    deliver: F,
    /// Holds the worker's `run_id`.
    process: Record,
    /// Tells when the current request began.
    stamp: Stamp,
    line: Vec<u8>,
    state: State,
}

impl<F: FnMut(Answer) -> io::Result<()>> Reports<F> {
    fn take_in(&mut self, bytes: &[u8]) -> io::Result<()> {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend_from_slice(piece);
            if !piece.ends_with(b"\n") {
                break;
            }
            let (line, mut record) = (std::mem::take(&mut self.line), Record::default());
            if records::parse_json(&line, &mut record).is_err() {
                continue;
            }
            match self.state {
                State::Idle => self.stamp = Stamp::now(),
                State::Working(_) => {}
                State::Retired => continue,
            }
            if record.get(STAGE).is_some() {
                self.state = State::Working(record);
            } else {
                self.answer(record)?;
            }
        }
        Ok(())
    }

    fn answer(&mut self, mut record: Record) -> io::Result<()> {
        self.state = if record.get(IS_LAST).is_some() { State::Retired } else { State::Idle };
        let status =
            if record.get(IS_TROUBLE).is_some() { TROUBLE } else { record.status().is_failure().into() };
        record.remove(IS_LAST);
        record.remove(IS_TROUBLE);
        self.stamp.describe(&mut record);
        record.set_text(field::RUN_ID, self.process.text(field::RUN_ID).unwrap_or_default());
        (self.deliver)(Answer { record, status })
    }
}

/// Makes a failure of the last report of a worker that ended in the middle of a request.
fn as_failure(mut record: Record, end: &End) -> Record {
    let reason = format!("{end} while {}", record.text(STAGE).unwrap_or_default());
    record.remove(STAGE);
    // A worker that exits in the middle of a stage was taken down by the kernel, whatever its exit status.
    let status = if let End::Exited(_) = end { Status::Crashed } else { end.status() };
    record.fail(status, &reason);
    // By this field a pool or a search knows that the record is no result.
    if end.kind() == EndKind::Stopped
        && let Some(code) = end.exit_code()
    {
        record.set_number(field::EXIT, code);
    }
    record
}
