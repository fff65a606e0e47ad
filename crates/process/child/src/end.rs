//! How a command ended, and what a record says about that.

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use records::{Record, Status, field};
use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGTERM};

use crate::signals;

/// A shell reports a command that died of a signal as this plus the signal's number.
const SIGNAL_BASE: i32 = 128;
/// The signals that people, schedulers and the kernel send to end a process. A fault raises others.
const SENT_FROM_OUTSIDE: [i32; 4] = [SIGHUP, SIGINT, SIGKILL, SIGTERM];

/// How a command ended. [`End::kind`] says what that means.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum End {
    /// It exited with this status.
    Exited(i32),
    /// It died of a signal that we did not send.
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

/// What an [`End`] means. The first four are results, and the last two say nothing about the command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EndKind {
    /// The command exited with 0.
    Ok,
    /// The command exited with another status.
    Failed,
    /// The command died of a fault of its own, such as SIGSEGV.
    Crashed,
    /// The command reached its own time limit.
    TimedOut,
    /// Something outside ended the command, or the process that ran it.
    Stopped,
    /// The command could not be started.
    NotStarted,
}

impl End {
    /// What this end means.
    pub fn kind(&self) -> EndKind {
        match *self {
            Self::Exited(0) => EndKind::Ok,
            Self::Exited(status) if SENT_FROM_OUTSIDE.contains(&status.saturating_sub(SIGNAL_BASE)) => {
                EndKind::Stopped
            }
            Self::Exited(_) => EndKind::Failed,
            Self::Signaled(signal) if SENT_FROM_OUTSIDE.contains(&signal) => EndKind::Stopped,
            Self::Signaled(_) => EndKind::Crashed,
            Self::TimedOut(_) => EndKind::TimedOut,
            Self::Interrupted(_) | Self::Cancelled => EndKind::Stopped,
            Self::Error(_) => EndKind::NotStarted,
        }
    }

    /// Whether the command exited with 0.
    pub fn is_success(&self) -> bool {
        self.kind() == EndKind::Ok
    }

    /// Whether the program never ran. A shell, a wrapper or the loader says so by exiting with 126 or 127.
    pub fn could_not_start(&self) -> bool {
        matches!(self, Self::Error(_) | Self::Exited(126 | 127))
    }

    /// Whether this end says nothing about the command. No journal or cache may keep such an end.
    pub fn is_cut_short(&self) -> bool {
        matches!(self.kind(), EndKind::Stopped | EndKind::NotStarted)
    }

    /// This end, seen by a process that has itself got `signal`. A signal sent to both can kill the command
    /// before that process has acted on its own, and the command has then not crashed.
    pub fn given_our_signal(self, signal: Option<i32>) -> Self {
        match self {
            Self::Signaled(fatal) if signal == Some(fatal) => Self::Interrupted(fatal),
            other => other,
        }
    }

    /// The status that a shell would report, if the command ended without our doing.
    pub fn exit_code(&self) -> Option<i32> {
        match *self {
            Self::Exited(status) => Some(status),
            Self::Signaled(signal) => Some(SIGNAL_BASE + signal),
            _ => None,
        }
    }

    /// The `status` of the command's record.
    ///
    /// The format has no status for a command that another process ended. Its record tells that by `exit`,
    /// which [`record_was_stopped`] reads.
    pub fn status(&self) -> Status {
        match *self {
            Self::Exited(0) => Status::Ok,
            Self::Exited(_) | Self::Error(_) => Status::Failed,
            Self::Signaled(_) => Status::Crashed,
            // TERM is how a pool or a scheduler says that time is up.
            Self::TimedOut(_) | Self::Interrupted(SIGTERM) => Status::Timeout,
            Self::Interrupted(_) | Self::Cancelled => Status::Incomplete,
        }
    }

    /// The `error` of the command's record. If the command ended without our doing, it quotes `last_line`,
    /// the last thing that the command printed.
    pub fn reason(&self, last_line: Option<&str>) -> String {
        match last_line {
            Some(line) if self.exit_code().is_some() => format!("{self}: {line}"),
            _ => self.to_string(),
        }
    }

    /// Sets `status`, `error` and `exit`.
    pub fn describe(&self, last_line: Option<&str>, record: &mut Record) {
        match self.status() {
            Status::Ok => record.set_text(field::STATUS, Status::Ok.name()),
            status => record.fail(status, &self.reason(last_line)),
        }
        if let Some(code) = self.exit_code() {
            record.set_number(field::EXIT, code);
        }
    }
}

/// Whether a record with this `status` and `exit` is of a command that was stopped from outside.
pub fn record_was_stopped(status: Status, exit: Option<i32>) -> bool {
    status.is_failure() && exit.is_some_and(|exit| End::Exited(exit).kind() == EndKind::Stopped)
}

impl From<ExitStatus> for End {
    fn from(status: ExitStatus) -> Self {
        match status.signal() {
            Some(signal) => Self::Signaled(signal),
            None => Self::Exited(status.code().unwrap_or(1)),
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

#[cfg(test)]
mod tests {
    use signal_hook::consts::SIGSEGV;

    use super::*;

    #[test]
    fn each_end_has_one_kind_and_one_record() {
        let second = Duration::from_secs(1);
        for (end, kind, expected) in [
            (End::Exited(0), EndKind::Ok, "ok|0|"),
            (End::Exited(3), EndKind::Failed, "failed|3|exit status 3: why"),
            (End::Exited(139), EndKind::Failed, "failed|139|exit status 139: why"),
            (End::Exited(143), EndKind::Stopped, "failed|143|exit status 143: why"),
            (End::Signaled(SIGSEGV), EndKind::Crashed, "crashed|139|killed by SIGSEGV: why"),
            (End::Signaled(SIGKILL), EndKind::Stopped, "crashed|137|killed by SIGKILL: why"),
            (End::TimedOut(second), EndKind::TimedOut, "timeout||timed out after 1 s"),
            (End::Interrupted(SIGTERM), EndKind::Stopped, "timeout||stopped by SIGTERM"),
            (End::Interrupted(SIGINT), EndKind::Stopped, "incomplete||stopped by SIGINT"),
            (End::Cancelled, EndKind::Stopped, "incomplete||cancelled"),
            (End::Error("cannot run x".into()), EndKind::NotStarted, "failed||cannot run x"),
        ] {
            let mut record = Record::default();
            end.describe(Some("why"), &mut record);
            let fields =
                [field::STATUS, field::EXIT, field::ERROR].map(|name| record.text(name).unwrap_or_default());
            assert_eq!((end.kind(), fields.join("|").as_str()), (kind, expected));
            if let Some(code) = end.exit_code() {
                assert_eq!(record_was_stopped(record.status(), Some(code)), kind == EndKind::Stopped);
            }
        }
    }
}
