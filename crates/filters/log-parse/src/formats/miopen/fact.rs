//! What a line of MIOpenDriver's output can say.

use miopen::{Command, Direction};
use records::Status;
use serde_json::Value;

/// How a command came to be in the log.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mention {
    /// The driver printed it, so a run has begun.
    Echoed,
    /// A shell or a test shows it; it may not have been run.
    Typed,
    /// The library logged an application's call.
    Logged,
}

/// Which result a line speaks of.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Pass {
    pub direction: Option<Direction>,
    pub is_bias: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clock {
    Kernel,
    /// The fastest iteration, which counts only where there is no mean.
    KernelMinimum,
    Wall,
}

pub enum Fact<'a> {
    /// A line of the library's log that tells us nothing.
    Noise,
    Command(Command, Mention),
    Time {
        pass: Pass,
        clock: Clock,
        label: &'a str,
        milliseconds: &'a str,
    },
    Solver {
        pass: Pass,
        solution: &'a str,
    },
    Gflops {
        pass: Pass,
        gflops: &'a str,
    },
    /// `MIOPEN_PERFORMANCE_LOGS` prints this in place of the time and stats lines.
    Performance {
        pass: Pass,
        report: Value,
    },
    /// The direction of the unlabelled times that follow.
    Heading(Direction),
    /// A find-db key. It is sure if it matched or was stored, and not if it was only looked for.
    Key {
        direction: Direction,
        key: &'a str,
        is_sure: bool,
    },
    Machine(&'a str),
    Verified(Pass),
    Wrong {
        pass: Pass,
        line: &'a str,
    },
    CallFailed {
        is_forward: bool,
        line: &'a str,
    },
    /// An error of the library, which fails a pass only if that pass then prints no time.
    LibraryError(&'a str),
    Fatal(Status, &'a str),
    /// The message of the exception that ended the program.
    Exception(&'a str),
}

impl Fact<'_> {
    /// Whether no other program would print this.
    pub fn is_only_ours(&self) -> bool {
        match self {
            Self::Time { .. }
            | Self::Solver { .. }
            | Self::Performance { .. }
            | Self::CallFailed { .. }
            | Self::Key { .. } => true,
            Self::Fatal(_, line) => line.contains("Invalid Base Input Argument"),
            _ => false,
        }
    }
}
