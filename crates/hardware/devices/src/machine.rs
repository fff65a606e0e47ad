//! What device discovery asks of the machine, as a trait so that tests can stand in for the machine.

use std::fs;
use std::io::{self, Read};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use crate::kfd;
use crate::kind::ROCR_MASK;

/// How long a vendor's tool may take. It can hang on a faulty GPU.
const PROBE_LIMIT: Duration = Duration::from_secs(60);
/// The most bytes that are read from a vendor's tool.
const LISTING_LIMIT: u64 = 64 << 20;

/// Why a vendor's listing could not be had.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ProbeError {
    /// The tool is not installed, as is usual for another vendor's.
    Absent(String),
    /// The tool ran and failed.
    Failed(String),
}

impl std::fmt::Display for ProbeError {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Absent(tool) => write!(out, "{tool} was not found"),
            Self::Failed(message) => out.write_str(message),
        }
    }
}

/// What discovery can ask of a machine.
pub trait Machine {
    /// An environment variable.
    fn variable(&self, name: &str) -> Option<String>;
    /// The standard output of a vendor's tool, run with no ROCr mask so that it lists every device, and why the
    /// tool failed if it did.
    fn partial_output(&self, program: &str, arguments: &[&str]) -> (String, Option<ProbeError>);
    /// Like [`Machine::partial_output`], for a caller that has no use for the output of a tool that failed.
    fn output(&self, program: &str, arguments: &[&str]) -> Result<String, ProbeError> {
        match self.partial_output(program, arguments) {
            (text, None) => Ok(text),
            (_, Some(error)) => Err(error),
        }
    }
    /// The names in a folder.
    fn entries(&self, folder: &str) -> Vec<String>;
    /// The `properties` of the KFD topology nodes that this process may use, in node order. Those of a
    /// node's first memory bank follow its own.
    fn kfd_nodes(&self) -> Vec<String>;
    /// The text of a file in sysfs, trimmed.
    fn attribute(&self, path: &str) -> Option<String>;
    /// How many cores this process may use.
    fn cores(&self) -> usize;
}

/// The machine that this process runs on.
pub struct ThisMachine;

impl Machine for ThisMachine {
    fn variable(&self, name: &str) -> Option<String> {
        std::env::var_os(name).map(|value| value.to_string_lossy().into_owned())
    }

    fn partial_output(&self, program: &str, arguments: &[&str]) -> (String, Option<ProbeError>) {
        let failed = |cause: String| Some(ProbeError::Failed(format!("{program} failed: {cause}")));
        match run_tool(program, arguments) {
            Ok((text, status)) if status.success() => (text, None),
            Ok((text, status)) => {
                let error = failed(format!("{} ({status})", cli::excerpt(text.trim(), 200)));
                (text, error)
            }
            // An unreadable folder on the `PATH` turns "not found" into "permission denied".
            Err(_) if which::which(program).is_err() => {
                (String::new(), Some(ProbeError::Absent(program.into())))
            }
            Err(error) => (String::new(), failed(error.to_string())),
        }
    }

    fn entries(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
    }

    fn kfd_nodes(&self) -> Vec<String> {
        kfd::usable_nodes(Path::new("/"))
    }

    fn attribute(&self, path: &str) -> Option<String> {
        Some(fs::read_to_string(path).ok()?.trim().to_owned()).filter(|text| !text.is_empty())
    }

    fn cores(&self) -> usize {
        std::thread::available_parallelism().map_or(1, usize::from)
    }
}

/// Runs a vendor's tool, and returns its standard output as plain text.
fn run_tool(program: &str, arguments: &[&str]) -> io::Result<(String, ExitStatus)> {
    let mut command = Command::new(program);
    command.args(arguments).env_remove(ROCR_MASK).stdin(Stdio::null()).stdout(Stdio::piped());
    let mut child = command.stderr(Stdio::null()).spawn()?;
    let (sender, receiver) = mpsc::channel();
    let stdout = child.stdout.take();
    let reader = std::thread::Builder::new().spawn(move || {
        let mut bytes = Vec::new();
        if let Some(stdout) = stdout {
            let _ = stdout.take(LISTING_LIMIT).read_to_end(&mut bytes);
        }
        sender.send(bytes)
    });
    let Ok(bytes) = receiver.recv_timeout(PROBE_LIMIT) else {
        let _ = child.kill();
        reader?;
        return Err(io::Error::other(format!("no answer in {} s", PROBE_LIMIT.as_secs())));
    };
    let text = String::from_utf8_lossy(&bytes);
    let lines = text.lines().map(|line| strip_ansi_escapes::strip_str(line.replace('\t', " ")) + "\n");
    Ok((lines.collect(), child.wait()?))
}
