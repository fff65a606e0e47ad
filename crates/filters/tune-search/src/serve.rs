//! `--serve`: keeps one job's worker alive between evaluations, and replaces it when it cannot be trusted.

mod answer;
mod process;
mod shared;

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::mem;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use child::End;
use records::{Record, Status};

use crate::args::Args;
use crate::evaluate::{OUTPUT_LIMIT, Outcome};
use crate::objective::Objective;
use process::Process;
pub use shared::Shared;

/// How often a wait for an answer looks at the clock and for a cancel.
const TICK: Duration = Duration::from_millis(50);

/// A job's first measurement is followed by a wait for a second line, which would pass for the next answer. The
/// wait is as long as the answer took, within these bounds.
const SHORTEST_WAIT: Duration = Duration::from_millis(200);
const LONGEST_WAIT: Duration = Duration::from_secs(1);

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
    /// Whether a worker of this job has stayed silent after a measurement.
    prints_one_line: bool,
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
            prints_one_line: false,
        })
    }

    pub fn evaluate(&mut self, configuration: &Record, best_ms: Option<f64>) -> io::Result<Outcome> {
        fs::write(self.best_file(), best_ms.map(|best| format!("{best}\n")).unwrap_or_default())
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

    /// Ends this idle worker if another has yet to give its first answer.
    pub fn give_way(&mut self) {
        if self.shared.starting.load(Ordering::SeqCst) > 0 {
            self.dismiss();
        }
    }

    fn dismiss(&mut self) {
        self.worker = Worker::Fresh;
        let Some(mut process) = self.process.take() else { return };
        let rest = Outcome { end: End::Exited(0), stdout: process.close(), stderr: Vec::new() };
        if self.may_be_late
            && rest.answer().is_some_and(|rest| answer::is_measurement(&rest, &self.objective))
        {
            self.shared.is_in_doubt.store(true, Ordering::SeqCst);
        }
    }

    fn best_file(&self) -> PathBuf {
        self.shared.path(&format!("best-{}", self.index))
    }

    fn start(&self) -> io::Result<Process> {
        let text = cli::paths::to_text;
        let environment = [
            ("TUNE_WORKER", self.index.to_string()),
            ("TUNE_LOCK", text(self.shared.lock_file())),
            ("TUNE_BEST", text(self.best_file())),
        ];
        let input = self.shared.path(&format!("input-{}", self.index));
        Process::start(&self.command, &environment, &input, self.held.as_ref(), self.is_verbose)
            .map_err(|error| child::machine_trouble(format!("cannot start a worker: {error}")))
    }

    /// Puts the question to the worker, or to a new one, and keeps the worker if its answer speaks for that.
    fn ask(&mut self, configuration: &Record) -> io::Result<Outcome> {
        let is_fresh = mem::replace(&mut self.worker, Worker::Fresh) == Worker::Fresh;
        let asked = Instant::now();
        let mut process = self.process.take().map_or_else(|| self.start(), Ok)?;
        self.shared.starting.fetch_add(is_fresh.into(), Ordering::SeqCst);
        let end = self.converse(&mut process, configuration);
        self.shared.starting.fetch_sub(is_fresh.into(), Ordering::SeqCst);
        let (stdout, stderr) = process.take_output();
        let mut outcome = Outcome { end: end?, stdout, stderr };
        let Some(answer) = outcome.answer().filter(|_| outcome.end.is_success()) else { return Ok(outcome) };
        let is_measurement = answer::is_measurement(&answer, &self.objective);
        if !(is_measurement || answer::reports_failure(&answer))
            || matches!(answer.status(), Status::Crashed | Status::Timeout)
            || answer::contradiction(&answer, configuration).is_some()
        {
            return Ok(outcome);
        }
        let says_which = answer::repeats_all(&answer, configuration);
        if is_measurement && !says_which && !self.prints_one_line {
            self.linger(&mut process, asked.elapsed().clamp(SHORTEST_WAIT, LONGEST_WAIT))?;
            outcome.stdout.append(&mut process.take_output().0);
        }
        let is_one_line = outcome.stdout.trim_ascii().split(|&byte| byte == b'\n').count() == 1;
        if is_measurement {
            self.prints_one_line = is_one_line;
        }
        self.may_be_late = !is_fresh && !says_which;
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

    /// Takes in what the worker prints within `wait`.
    fn linger(&self, process: &mut Process, wait: Duration) -> io::Result<()> {
        let started = Instant::now();
        while started.elapsed() < wait && !self.is_cancelled.load(Ordering::SeqCst) {
            if process.listen(TICK)?.is_some() || process.printed() > OUTPUT_LIMIT {
                break;
            }
        }
        Ok(())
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
                if !self.shared.is_waiting_for_lock(self.index) {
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
