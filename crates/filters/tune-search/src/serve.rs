//! `--serve`: keeps one job's worker alive between evaluations, and replaces it when it cannot be trusted.

mod answer;

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::mem;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use child::End;
use child::worker::{OUTPUT_LIMIT, Process};
use records::tuning::{BEST_VARIABLE, STATE_VARIABLE, WAITING, WORKING};
use records::{Record, Status};

use crate::args::Args;
use crate::evaluate::Outcome;
use crate::objective::Objective;
use crate::shared::Shared;

/// How often a wait for an answer looks at the clock and for a cancel.
const TICK: Duration = Duration::from_millis(50);

/// What is known of the worker that gets the next question.
#[derive(Clone, Copy, PartialEq)]
enum Worker {
    /// It has given no answer yet, and may still have to be started.
    Fresh,
    /// It has answered, and `failed` says whether its last answer was a failure.
    Answered { failed: bool },
}

pub struct Server {
    objective: String,
    command: Vec<OsString>,
    timeout: Option<Duration>,
    is_verbose: bool,
    index: usize,
    held: Option<File>,
    shared: Arc<Shared>,
    is_cancelled: Arc<AtomicBool>,
    process: Option<Process>,
    worker: Worker,
    /// Whether only the order of the lines says that the last answer of `process` was not about an earlier question.
    may_be_late: bool,
}

impl Server {
    pub fn new(
        args: &Args,
        index: usize,
        held: Option<&File>,
        shared: Arc<Shared>,
        is_cancelled: Arc<AtomicBool>,
    ) -> io::Result<Self> {
        Ok(Self {
            command: args.command.clone(),
            timeout: args.timeout,
            is_verbose: args.verbose,
            index,
            held: held.map(File::try_clone).transpose()?,
            shared,
            is_cancelled,
            process: None,
            objective: Objective::new(args).field,
            worker: Worker::Fresh,
            may_be_late: false,
        })
    }

    pub fn evaluate(&mut self, configuration: &Record, best_ms: Option<f64>) -> io::Result<Outcome> {
        fs::write(self.own_file("best"), best_ms.map(|best| format!("{best}\n")).unwrap_or_default())
            .map_err(|error| child::machine_trouble(format!("cannot write a temporary file: {error}")))?;
        // What a worker says unasked would pass for the next answer.
        if self.process.as_mut().is_some_and(Process::has_spoken_or_ended) {
            self.dismiss();
        }
        let worker = self.worker;
        let outcome = self.ask(configuration)?;
        let Worker::Answered { failed } = worker else { return checked(outcome, configuration) };
        // After an illegal access a GPU's context fails every call, and a worker need not know that. So a second
        // failure in a row counts only if a new worker confirms it.
        let may_be_poisoned = failed && outcome.answer().is_none_or(|answer| answer.status().is_failure());
        let has_left = outcome.end.is_success() && outcome.stdout.is_empty();
        let is_late = contradiction(&outcome, configuration).is_some();
        if (may_be_poisoned || has_left || is_late) && !self.is_cancelled.load(Ordering::SeqCst) {
            self.dismiss();
            return checked(self.ask(configuration)?, configuration);
        }
        checked(outcome, configuration)
    }

    /// Ends the worker, and checks that it had no measurement left over.
    pub fn dismiss(&mut self) {
        self.worker = Worker::Fresh;
        let Some(mut process) = self.process.take() else { return };
        let rest =
            Outcome { end: End::Exited(0), stdout: process.close(), stderr: Vec::new(), tells_waits: false };
        if self.may_be_late
            && rest.answer().is_some_and(|rest| answer::is_measurement(&rest, &self.objective))
        {
            self.shared.is_in_doubt.store(true, Ordering::SeqCst);
        }
    }

    fn own_file(&self, name: &str) -> PathBuf {
        self.shared.folder.path(&format!("{name}-{}", self.index))
    }

    /// What the worker last said of its waiting for the lock. It is empty if the worker says nothing.
    fn state(&self) -> String {
        fs::read_to_string(self.own_file("state")).unwrap_or_default().trim().into()
    }

    fn start(&self) -> io::Result<Process> {
        let mut environment = self.shared.environment.clone();
        environment.extend([
            ("TUNE_WORKER".into(), self.index.to_string()),
            (BEST_VARIABLE.into(), cli::paths::to_text(self.own_file("best"))),
            (STATE_VARIABLE.into(), cli::paths::to_text(self.own_file("state"))),
        ]);
        // The last worker may have been stopped while it waited.
        let _ = fs::remove_file(self.own_file("state"));
        let input = self.own_file("input");
        Process::start(&self.command, &environment, &input, self.held.as_ref(), self.is_verbose)
            .map_err(|error| child::machine_trouble(format!("cannot start a worker: {error}")))
    }

    /// Puts the question to the worker, or to a new one, and keeps the worker if its answer speaks for that.
    fn ask(&mut self, configuration: &Record) -> io::Result<Outcome> {
        let is_fresh = mem::replace(&mut self.worker, Worker::Fresh) == Worker::Fresh;
        let mut process = self.process.take().map_or_else(|| self.start(), Ok)?;
        // Whatever the worker last said, it has had its turn.
        if self.state() == WAITING {
            fs::write(self.own_file("state"), WORKING)?;
        }
        let end = self.converse(&mut process, configuration)?;
        let (stdout, stderr) = process.take_output();
        let outcome = Outcome { end, stdout, stderr, tells_waits: !self.state().is_empty() };
        let Some(answer) = outcome.answer().filter(|_| outcome.end.is_success()) else { return Ok(outcome) };
        let is_measurement = answer::is_measurement(&answer, &self.objective);
        if !(is_measurement || answer::reports_failure(&answer))
            || matches!(answer.status(), Status::Crashed | Status::Timeout)
            || answer::contradiction(&answer, configuration).is_some()
        {
            return Ok(outcome);
        }
        let is_one_line = outcome.stdout.trim_ascii().split(|&byte| byte == b'\n').count() == 1;
        self.may_be_late = !is_fresh && !answer::repeats_all(&answer, configuration);
        if is_one_line {
            self.process = Some(process);
            self.worker = Worker::Answered { failed: answer.status().is_failure() };
        } else if self.may_be_late {
            // The first line may be left over from the last question, so a new worker is asked.
            drop(process);
            return self.ask(configuration);
        }
        Ok(outcome)
    }

    /// Sends the configuration and waits for a line. A worker that answers counts as a command that exited with 0.
    fn converse(&self, process: &mut Process, configuration: &Record) -> io::Result<End> {
        let mut line = Vec::new();
        records::write_json(&mut line, configuration.iter())?;
        let (mut unsent, mut spent, mut looked) = (&line[..], Duration::ZERO, Instant::now());
        loop {
            process.send(&mut unsent);
            let end = process.listen(TICK)?;
            if process.has_line() || process.printed() > OUTPUT_LIMIT {
                return Ok(End::Exited(0));
            }
            if let Some(end) = end {
                return Ok(end);
            }
            if self.is_cancelled.load(Ordering::SeqCst) {
                return Ok(process.stop(End::Cancelled));
            }
            if let Some(timeout) = self.timeout.filter(|_| looked.elapsed() >= TICK) {
                // A worker that hangs with the lock must not use up the time of those that wait for it.
                if self.state() != WAITING {
                    spent += looked.elapsed();
                }
                looked = Instant::now();
                if spent >= timeout {
                    return Ok(process.stop(End::TimedOut(timeout)));
                }
            }
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.dismiss();
    }
}

fn contradiction(outcome: &Outcome, configuration: &Record) -> Option<String> {
    answer::contradiction(&outcome.answer()?, configuration)
}

/// Makes a failure of an answer about another configuration.
fn checked(mut outcome: Outcome, configuration: &Record) -> io::Result<Outcome> {
    if let Some(cause) = contradiction(&outcome, configuration) {
        let mut failure = Record::default();
        failure.fail(Status::Failed, &cause);
        outcome.stdout.clear();
        records::write_json(&mut outcome.stdout, failure.iter())?;
    }
    Ok(outcome)
}
