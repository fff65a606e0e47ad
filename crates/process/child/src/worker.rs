//! A command that stays alive and answers lines, from its start to its end.
//!
//! It runs under a keeper like any command, so nothing of it outlives its owner. A keeper gives its command a
//! fixed input, so the worker reads a named pipe instead.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use rustix::fs::{CWD, Mode, OFlags};

use crate::{Canceller, End, Event, Keeper, Limits, Request};

/// The most that one answer may take.
pub const OUTPUT_LIMIT: usize = 16 << 20;
/// An error message needs no more than this of the end of an output.
pub const TAIL_BYTES: usize = 8 << 10;
/// How long a worker has to leave by itself at the end of its input, before it is stopped.
const TIME_TO_LEAVE: Duration = Duration::from_secs(1);

enum News {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    Ended(io::Result<End>),
}

/// A running worker. Dropping it ends its input, and then the worker.
pub struct Process {
    input: Option<File>,
    news: Receiver<News>,
    canceller: Canceller,
    has_ended: bool,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
    has_line: bool,
}

impl Process {
    /// Starts `command` with its input from the named `pipe`, which is made here. Its keeper holds `held` open.
    pub fn start(
        command: &[OsString],
        environment: &[(String, String)],
        pipe: &Path,
        held: Option<&File>,
        is_verbose: bool,
    ) -> io::Result<Self> {
        let _ = fs::remove_file(pipe);
        rustix::fs::mkfifoat(CWD, pipe, Mode::RUSR | Mode::WUSR)?;
        // Opened for reading too, the pipe needs no reader yet, and never breaks.
        let input = rustix::fs::open(pipe, OFlags::RDWR | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?;
        let mut words = Vec::from(["/bin/sh", "-c", r#"exec "$@" <"$0""#].map(OsString::from));
        words.push(pipe.into());
        words.extend_from_slice(command);
        let request = Request::new(
            words,
            environment.iter().map(|(name, text)| (name.clone(), Some(text.clone()))).collect(),
            Vec::new(),
            Limits::with_timeout(None),
        );
        let mut keeper = Keeper::start(held)?;
        let canceller = keeper.canceller();
        let (sender, news) = mpsc::sync_channel(64);
        std::thread::Builder::new().spawn(move || {
            let end = keeper.run(&request, |event| {
                let _ = sender.send(match event {
                    Event::Stdout(bytes) => News::Stdout(bytes.into()),
                    Event::Stderr(bytes) => {
                        if is_verbose {
                            let _ = io::stderr().write_all(bytes);
                        }
                        News::Stderr(bytes.into())
                    }
                });
            });
            drop(keeper);
            let _ = sender.send(News::Ended(end));
        })?;
        let (stdout, stderr) = (Vec::new(), Vec::new());
        Ok(Self {
            input: Some(input.into()),
            news,
            canceller,
            has_ended: false,
            stdout,
            stderr,
            has_line: false,
        })
    }

    /// Writes as much of `bytes` as the pipe takes now, and leaves the rest in it.
    pub fn send(&mut self, bytes: &mut &[u8]) {
        if let Some(input) = &mut self.input
            && !bytes.is_empty()
            && let Ok(count) = input.write(bytes)
        {
            *bytes = &bytes[count..];
        }
    }

    /// Takes in one piece of output if it comes within `limit`, or gives the worker's end.
    pub fn listen(&mut self, limit: Duration) -> io::Result<Option<End>> {
        match self.news.recv_timeout(limit) {
            Ok(news) => self.take_in(news),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => self.take_in(News::Ended(Ok(End::Cancelled))),
        }
    }

    fn take_in(&mut self, news: News) -> io::Result<Option<End>> {
        match news {
            News::Stdout(bytes) => {
                let bytes = if self.stdout.is_empty() { bytes.trim_ascii_start() } else { &bytes };
                self.has_line |= bytes.contains(&b'\n');
                self.stdout.extend_from_slice(bytes);
            }
            News::Stderr(bytes) => keep_tail(&mut self.stderr, &bytes),
            News::Ended(end) => {
                self.has_ended = true;
                return end.map(Some);
            }
        }
        Ok(None)
    }

    /// Whether a whole line that is not blank has come.
    pub fn has_line(&self) -> bool {
        self.has_line
    }

    /// How many bytes have come on stdout.
    pub fn printed(&self) -> usize {
        self.stdout.len()
    }

    /// Whether the worker has printed anything on stdout since its last answer, or is gone.
    pub fn has_spoken_or_ended(&mut self) -> bool {
        self.has_ended() || !self.stdout.is_empty()
    }

    /// Takes in the output that has come, and says whether the worker is gone.
    pub fn has_ended(&mut self) -> bool {
        // The count ends the loop for a worker that never stops writing to stderr.
        for _ in 0..256 {
            let Ok(news) = self.news.try_recv() else { break };
            let _ = self.take_in(news);
        }
        self.has_ended
    }

    /// Its stdout and the end of its stderr since the last call.
    pub fn take_output(&mut self) -> (Vec<u8>, Vec<u8>) {
        self.has_line = false;
        (std::mem::take(&mut self.stdout), std::mem::take(&mut self.stderr))
    }

    /// Ends the worker's input, gives it time to leave, and returns the first line that it had yet to deliver.
    pub fn close(&mut self) -> Vec<u8> {
        self.input = None;
        let (closed, mut line) = (Instant::now(), None);
        while !self.has_ended && closed.elapsed() < TIME_TO_LEAVE {
            let _ = self.listen(TIME_TO_LEAVE.saturating_sub(closed.elapsed()));
            if self.has_line || self.printed() > OUTPUT_LIMIT {
                line.get_or_insert(self.take_output().0);
            }
        }
        let mut line = line.unwrap_or_else(|| self.take_output().0);
        line.truncate(line.iter().position(|&byte| byte == b'\n').unwrap_or(line.len()));
        self.stop(End::Cancelled);
        line
    }

    /// Stops the worker and its descendants, and gives `reason` back when they are gone.
    pub fn stop(&mut self, reason: End) -> End {
        self.canceller.cancel();
        while !self.has_ended {
            let _ = self.listen(TIME_TO_LEAVE);
            self.stdout.clear();
        }
        reason
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.close();
    }
}

/// Adds `bytes` to `tail`, and keeps only as much as an error message needs.
pub fn keep_tail(tail: &mut Vec<u8>, bytes: &[u8]) {
    tail.extend_from_slice(bytes);
    tail.drain(..tail.len().saturating_sub(TAIL_BYTES));
}
