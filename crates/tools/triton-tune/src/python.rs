//! A process that runs `worker.py`, and answers one request at a time.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use child::End;
use child::worker::Process;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::launch::Interpreter;
use crate::stop::{Stop, TICK};

/// This is the limit for a worker's start and for a compiler. A launch has a limit of its own, which the worker keeps.
pub const PATIENCE: Duration = Duration::from_secs(900);

/// The hook's folder is not on the worker's `PYTHONPATH`, so the worker itself is not hooked.
const MAIN: &str = "import sys; sys.path[0] = sys.argv[1]; from gpupipe_triton.worker import main; main()";

pub struct Python {
    process: Process,
    stop: Stop,
    interpreter: Interpreter,
    /// Whether the answer to the request that imports PyTorch and Triton has yet to be read.
    is_preparing: bool,
}

/// A worker ended, or was stopped, instead of answering.
pub struct Death {
    pub end: End,
    /// How it ended, with the last line that it printed.
    pub reason: String,
}

impl Python {
    /// Starts a worker behind the words of `wrapper`. `folder` is the run's.
    pub fn start(
        folder: &Path,
        interpreter: &Interpreter,
        wrapper: &[OsString],
        stop: &Stop,
    ) -> Result<Self> {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let own: [PathBuf; 4] =
            [interpreter.program.clone(), "-c".into(), MAIN.into(), folder.join("python")];
        let command = [wrapper, &own.map(PathBuf::into_os_string)].concat();
        let environment: Vec<_> = interpreter.environment.clone().into_iter().collect();
        let pipe = folder.join(format!("input-{}", COUNT.fetch_add(1, Ordering::SeqCst)));
        let process = Process::start(&command, &environment, &pipe, None, false)?;
        Ok(Self { process, stop: stop.clone(), interpreter: interpreter.clone(), is_preparing: false })
    }

    /// Lets the worker import PyTorch and Triton, which takes seconds, and does not wait for that.
    pub fn prepared(mut self) -> Result<Self> {
        self.tell(&json!({"do": "prepare", "path": self.interpreter.path}))?;
        Ok(Self { is_preparing: true, ..self })
    }

    /// Whether this worker will do for `interpreter`. The search path for modules comes with each request.
    pub fn is_like(&self, interpreter: &Interpreter) -> bool {
        self.interpreter.program == interpreter.program
            && self.interpreter.environment == interpreter.environment
    }

    /// Sends `request`, unless the worker has ended, and does not wait for an answer.
    pub fn tell(&mut self, request: &Value) -> Result<()> {
        let line = format!("{request}\n");
        let mut unsent = line.as_bytes();
        loop {
            self.stop.check()?;
            self.process.send(&mut unsent);
            if unsent.is_empty() || self.has_ended() {
                return Ok(());
            }
            std::thread::sleep(TICK);
        }
    }

    pub fn has_ended(&mut self) -> bool {
        self.process.has_ended()
    }

    /// Sends `request` and waits for the answer, for at most `limit` if there is one.
    pub fn ask<T: DeserializeOwned>(
        &mut self,
        request: &Value,
        limit: Option<Duration>,
    ) -> Result<Result<T, Death>> {
        if std::mem::take(&mut self.is_preparing) {
            match self.converse::<Value>(b"", limit)? {
                Ok(answer) if answer.get("trouble").is_some() => {
                    return Ok(Ok(serde_json::from_value(answer)?));
                }
                Ok(_) => {}
                Err(death) => return Ok(Err(death)),
            }
        }
        self.converse(format!("{request}\n").as_bytes(), limit)
    }

    fn converse<T: DeserializeOwned>(
        &mut self,
        mut unsent: &[u8],
        limit: Option<Duration>,
    ) -> Result<Result<T, Death>> {
        let started = Instant::now();
        let end = loop {
            self.stop.check()?;
            self.process.send(&mut unsent);
            let end = self.process.listen(TICK)?;
            if self.process.has_line() {
                // What Python's start-up printed, before the worker had its output to itself, is no answer.
                let (stdout, _) = self.process.take_output();
                let mut lines = stdout.split(|&byte| byte == b'\n');
                if let Some(answer) = lines.find_map(|line| serde_json::from_slice(line).ok()) {
                    return Ok(Ok(answer));
                }
            }
            match (end, limit) {
                (Some(end), _) => break end,
                (None, Some(limit)) if started.elapsed() > limit => {
                    break self.process.stop(End::TimedOut(limit));
                }
                _ => {}
            }
        };
        let stderr = String::from_utf8_lossy(&self.process.take_output().1).into_owned();
        let reason = end.reason(stderr.lines().rfind(|line| !line.trim().is_empty()));
        Ok(Err(Death { end, reason }))
    }
}
