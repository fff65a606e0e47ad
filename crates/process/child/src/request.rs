//! A command to run, in a form that can be sent to another process.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use crate::grace;

/// How long a command may take.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Limits {
    /// The time from its start until it gets TERM.
    pub timeout: Option<Duration>,
    /// The time from TERM until KILL. It is cut to [`grace::nested`] when this process must itself stop.
    pub grace: Duration,
}

impl Limits {
    /// This timeout, with the default grace period.
    pub fn with_timeout(timeout: Option<Duration>) -> Self {
        Self { timeout, grace: grace::DEFAULT }
    }
}

/// A job for a keeper.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Request {
    /// The program and its arguments.
    pub words: Vec<OsString>,
    /// Variables to set, or with `None` to remove. A path in a value is spelt by [`cli::paths::to_text`].
    pub environment: Vec<(String, Option<String>)>,
    /// The job's standard input.
    pub input: Vec<u8>,
    /// Its time limits.
    pub limits: Limits,
}

impl Request {
    /// The command that this request describes.
    pub fn command(&self) -> Command {
        match self.words.split_first() {
            Some((program, arguments)) => {
                let decode = |(name, value): &(String, Option<String>)| {
                    (PathBuf::from(name), value.as_deref().map(cli::paths::from_text))
                };
                command(program, arguments, &Vec::from_iter(self.environment.iter().map(decode)))
            }
            None => Command::new(""),
        }
    }
}

/// A job without input whose two outputs come as one, and whose variables need not be UTF-8.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct MergedRequest {
    program: OsString,
    arguments: Vec<OsString>,
    environment: Vec<(OsString, Option<OsString>)>,
    pub limits: Limits,
}

impl MergedRequest {
    /// Takes the program, arguments and variables of `command`.
    pub fn new(command: &Command, limits: Limits) -> Self {
        Self {
            program: command.get_program().into(),
            arguments: command.get_args().map(OsString::from).collect(),
            environment: command
                .get_envs()
                .map(|(name, value)| (name.into(), value.map(Into::into)))
                .collect(),
            limits,
        }
    }

    pub fn command(&self) -> Command {
        command(&self.program, &self.arguments, &self.environment)
    }
}

fn command<T: AsRef<OsStr>>(
    program: &OsStr,
    arguments: &[OsString],
    environment: &[(T, Option<T>)],
) -> Command {
    let mut command = Command::new(program);
    command.args(arguments);
    for (name, value) in environment {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    command
}
