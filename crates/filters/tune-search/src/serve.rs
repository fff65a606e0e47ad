//! `--serve`: keeps one job's worker alive between evaluations, and replaces it when it cannot be trusted.

mod process;
mod shared;

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use child::End;
use records::{Record, Status};

use crate::args::Args;
use crate::evaluate::{OUTPUT_LIMIT, Outcome};
use process::Process;
pub use shared::Shared;

/// How often a wait for an answer looks at the clock and for a cancel.
const TICK: Duration = Duration::from_millis(50);

pub struct Server {
    command: Vec<OsString>,
    timeout: Option<Duration>,
    is_verbose: bool,
    index: usize,
    held: Option<File>,
    shared: Arc<Shared>,
    is_cancelled: Arc<AtomicBool>,
    process: Option<Process>,
    /// The last configuration that `process` answered, and whether that answer was a failure.
    last: Option<(Record, bool)>,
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
            last: None,
        })
    }

    pub fn evaluate(&mut self, configuration: &Record, best_ms: Option<f64>) -> io::Result<Outcome> {
        fs::write(self.best_file(), best_ms.map(|best| format!("{best}\n")).unwrap_or_default())
            .map_err(|error| child::machine_trouble(format!("cannot write a temporary file: {error}")))?;
        // What a worker says unasked would pass for the next answer.
        if self.process.as_mut().is_some_and(Process::has_spoken_or_ended) {
            self.dismiss();
        }
        let last = self.last.clone();
        let outcome = self.ask(configuration)?;
        let Some((previous, has_failed)) = last else { return Ok(outcome) };
        // After an illegal access a GPU's context fails every call, and a worker need not know that. So a second
        // failure in a row counts only if a new worker confirms it.
        let may_be_poisoned =
            has_failed && outcome.answer().is_none_or(|answer| answer.status().is_failure());
        let has_left = outcome.end.is_success() && outcome.stdout.is_empty();
        let is_late = outcome.answer().is_some_and(|answer| is_about(&answer, &previous, configuration));
        if (may_be_poisoned || has_left || is_late) && !self.is_cancelled.load(Ordering::SeqCst) {
            self.dismiss();
            return self.ask(configuration);
        }
        Ok(outcome)
    }

    /// Ends this idle worker if another has yet to give its first answer.
    pub fn give_way(&mut self) {
        if self.shared.starting.load(Ordering::SeqCst) > 0 {
            self.dismiss();
        }
    }

    fn dismiss(&mut self) {
        (self.process, self.last) = (None, None);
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
        let is_new = usize::from(self.last.take().is_none());
        let mut process = self.process.take().map_or_else(|| self.start(), Ok)?;
        self.shared.starting.fetch_add(is_new, Ordering::SeqCst);
        let end = self.converse(&mut process, configuration);
        self.shared.starting.fetch_sub(is_new, Ordering::SeqCst);
        let (stdout, stderr) = process.take_output();
        let outcome = Outcome { end: end?, stdout, stderr };
        let is_one_line = outcome.stdout.trim_ascii().split(|&byte| byte == b'\n').count() == 1;
        if let Some(answer) = outcome.answer()
            && outcome.end.is_success()
            && is_one_line
            && !matches!(answer.status(), Status::Crashed | Status::Timeout)
        {
            self.process = Some(process);
            self.last = Some((configuration.clone(), answer.status().is_failure()));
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

/// Whether `answer` repeats parameters, and they are those of the `previous` configuration and not the `current`.
fn is_about(answer: &Record, previous: &Record, current: &Record) -> bool {
    let agrees = |configuration: &Record| {
        configuration.iter().all(|(name, value)| answer.text(name).is_none_or(|text| text == value.text))
    };
    agrees(previous) && !agrees(current)
}
