//! A command, ready to run.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use crate::benchmark_filter;

#[derive(Default)]
pub struct Invocation {
    /// The words of `--wrap` and of a line's own wrapper around MIOpenDriver, which come first.
    pub wrapper: Vec<String>,
    /// The folder to run in, if not the current one.
    pub folder: Option<PathBuf>,
    pub program: PathBuf,
    pub arguments: Vec<String>,
    /// The measuring flags, which follow `arguments` and are dropped if the driver rejects them.
    pub measuring: Vec<(&'static str, &'static str)>,
    /// The words of `--append`, which come last so that they win.
    pub appended: Vec<String>,
    /// The pattern of the benchmarks to run, which is dropped if the program rejects it.
    pub filter: Option<String>,
    /// The variables to set. A later value replaces an earlier one.
    pub environment: Vec<(String, OsString)>,
}

impl Invocation {
    pub fn command(&self) -> Command {
        let mut command = match self.wrapper.split_first() {
            Some((wrapper, words)) => {
                let mut command = Command::new(wrapper);
                command.args(words).arg(&self.program);
                command
            }
            None => Command::new(&self.program),
        };
        command.args(self.arguments.iter().map(|word| cli::paths::from_text(word)));
        for (flag, value) in &self.measuring {
            command.args([flag, value]);
        }
        command.args(&self.appended).envs(self.environment.iter().cloned());
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        if let Some(filter) = &self.filter {
            benchmark_filter::apply(filter, &mut command);
        }
        command
    }

    /// A shell that runs `script` in the command's folder, with its variables.
    pub fn shell_beside(&self, script: &str) -> Command {
        let (folder, environment) = (self.folder.clone(), self.environment.clone());
        let arguments = vec!["-c".into(), script.into()];
        Self { program: "sh".into(), arguments, folder, environment, ..Self::default() }.command()
    }

    /// The value that the command gets for a variable.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        let set = self.environment.iter().rfind(|(own, _)| own == name);
        set.map(|(_, value)| value.clone()).or_else(|| std::env::var_os(name))
    }
}
