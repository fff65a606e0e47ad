//! A command, ready to run.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

#[derive(Default)]
pub struct Invocation {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    /// The measuring flags, which follow `arguments` and are dropped if the driver rejects them.
    pub measuring: Vec<(&'static str, &'static str)>,
    /// The words of `--append`, which come last so that they win.
    pub appended: Vec<String>,
    /// The variables to set. A later value replaces an earlier one.
    pub environment: Vec<(String, OsString)>,
    pub warnings: Vec<String>,
}

impl Invocation {
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        for (flag, value) in &self.measuring {
            command.args([flag, value]);
        }
        command.args(&self.appended).envs(self.environment.iter().cloned());
        command
    }
}
