//! A command to run, in a form that can be sent to another process.

use std::ffi::OsString;
use std::iter::once;
use std::process::Command;
use std::time::Duration;

use cli::paths::{from_text, to_text};

use crate::grace;
use crate::wiring::Wiring;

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

/// How a job for a keeper is connected.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub enum Streams {
    /// It reads these bytes, and its two outputs stay apart.
    Input(Vec<u8>),
    /// It has no input, and both outputs come as stdout, in the order written.
    Merged,
}

/// A job for a keeper.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Request {
    /// The program and its arguments.
    pub words: Vec<OsString>,
    /// Variables to set, or with `None` to remove. A path in a value is spelt by [`cli::paths::to_text`].
    pub environment: Vec<(String, Option<String>)>,
    /// The folder to run in, if not the keeper's own.
    pub folder: Option<OsString>,
    /// What the job reads, and how its output comes.
    pub streams: Streams,
    /// Its time limits.
    pub limits: Limits,
}

impl Request {
    /// A job that runs in the keeper's folder and reads `input`.
    pub fn new(
        words: Vec<OsString>,
        environment: Vec<(String, Option<String>)>,
        input: Vec<u8>,
        limits: Limits,
    ) -> Self {
        Self { words, environment, folder: None, streams: Streams::Input(input), limits }
    }

    /// A job with the program, arguments, variables and folder of `command`, whose two outputs come as one.
    pub fn merged(command: &Command, limits: Limits) -> Self {
        let variables = command.get_envs().map(|(name, value)| (to_text(name), value.map(to_text)));
        Self {
            words: once(command.get_program()).chain(command.get_args()).map(OsString::from).collect(),
            environment: variables.collect(),
            folder: command.get_current_dir().map(OsString::from),
            streams: Streams::Merged,
            limits,
        }
    }

    /// The command that this request describes.
    pub fn command(&self) -> Command {
        let mut words = self.words.iter();
        let mut command = Command::new(words.next().cloned().unwrap_or_default());
        command.args(words);
        for (name, value) in &self.environment {
            match value {
                Some(value) => command.env(from_text(name), from_text(value)),
                None => command.env_remove(from_text(name)),
            };
        }
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        command
    }

    pub(crate) fn wiring(&self) -> Wiring<'_> {
        match &self.streams {
            Streams::Input(input) => Wiring::Separate { input },
            Streams::Merged => Wiring::Merged,
        }
    }
}
