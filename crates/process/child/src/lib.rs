//! Runs a command, and returns only when it and every one of its descendants is gone.
//!
//! A [`Supervisor`] makes its process a Linux subreaper, so orphans come to it whatever group or session
//! they moved to. Orphans do not say which command they came from, so a process supervises one command
//! at a time; to run several at once, give each lane a [`Keeper`], which is a supervising process.

pub mod keeper;
mod link;
mod pipes;
pub mod remote;
pub mod signals;
mod supervisor;
mod tree;

use std::fmt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGTERM};

pub use keeper::Keeper;
pub use supervisor::Supervisor;

/// How a command is connected.
#[derive(Clone, Copy, Debug)]
pub enum Wiring<'a> {
    /// It has our stdin, stdout, stderr and process group, so it can use the terminal.
    Inherit,
    /// It reads `input`; its two outputs come as events.
    Separate {
        /// All that it gets on stdin.
        input: &'a [u8],
    },
    /// It has no input; both outputs come as [`Event::Stdout`], in the order written.
    Merged,
}

/// How long a command may take.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Limits {
    /// From its start until it gets TERM.
    pub timeout: Option<Duration>,
    /// From TERM until KILL.
    pub grace: Duration,
}

/// Something that a running command did.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// It wrote this to stdout.
    Stdout(&'a [u8]),
    /// It wrote this to stderr.
    Stderr(&'a [u8]),
}

/// How a command ended.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum End {
    /// By itself, with this status.
    Exited(i32),
    /// Of a signal that we did not send.
    Signaled(i32),
    /// We stopped it at this time limit.
    TimedOut(Duration),
    /// We stopped it because we got this signal.
    Interrupted(i32),
    /// We stopped it because its result was no longer wanted.
    Cancelled,
    /// It could not be run, for this reason.
    Error(String),
}

impl End {
    /// Whether it exited with 0.
    pub fn is_success(&self) -> bool {
        *self == Self::Exited(0)
    }

    /// Whether something outside ended it, so that this end says nothing about the command.
    pub fn is_cut_short(&self) -> bool {
        let is_sent = |signal| [SIGHUP, SIGINT, SIGKILL, SIGTERM].contains(&signal);
        match *self {
            // As a shell reports the death of its command.
            Self::Exited(status) => is_sent(status - 128),
            Self::Signaled(signal) => is_sent(signal),
            Self::TimedOut(_) => false,
            Self::Interrupted(_) | Self::Cancelled | Self::Error(_) => true,
        }
    }
}

impl fmt::Display for End {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(status) => write!(out, "exit status {status}"),
            Self::Signaled(signal) => write!(out, "killed by {}", signals::name(*signal)),
            Self::TimedOut(limit) => write!(out, "timed out after {} s", limit.as_secs_f64()),
            Self::Interrupted(signal) => write!(out, "stopped by {}", signals::name(*signal)),
            Self::Cancelled => out.write_str("cancelled"),
            Self::Error(reason) => out.write_str(reason),
        }
    }
}

/// Whether `path` is a file that can be executed.
pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 != 0)
}

/// Whether a shell would find `program`.
pub fn is_runnable(program: &Path) -> bool {
    if program.as_os_str().as_encoded_bytes().contains(&b'/') {
        return is_executable(program);
    }
    let folders = std::env::var_os("PATH").unwrap_or_else(|| "/bin:/usr/bin".into());
    std::env::split_paths(&folders).any(|folder| is_executable(&folder.join(program)))
}
