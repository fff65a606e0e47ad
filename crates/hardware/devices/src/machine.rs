//! The seam between device discovery and the machine.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

/// A vendor's tool can hang on a sick GPU.
const PROBE_LIMIT: Duration = Duration::from_secs(60);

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
    /// The standard output of a vendor's tool, run with no ROCr mask so that it lists every device.
    fn output(&self, program: &str, arguments: &[&str]) -> Result<String, ProbeError>;
    /// The `properties` of the KFD topology nodes that this process may use, in node order. Those of a
    /// node's first memory bank follow its own.
    fn kfd_nodes(&self) -> Vec<String>;
    /// The text of a file in sysfs, trimmed.
    fn attribute(&self, _path: &str) -> Option<String> {
        None
    }
    /// How many cores this process may use.
    fn cores(&self) -> usize;
}

/// The machine that this process runs on.
pub struct ThisMachine;

impl Machine for ThisMachine {
    fn variable(&self, name: &str) -> Option<String> {
        std::env::var_os(name).map(|value| value.to_string_lossy().into_owned())
    }

    fn output(&self, program: &str, arguments: &[&str]) -> Result<String, ProbeError> {
        let failed = |cause: &dyn std::fmt::Display| ProbeError::Failed(format!("{program} failed: {cause}"));
        let mut command = Command::new(program);
        command.args(arguments).env_remove(crate::amd::ROCR_MASK).stdin(Stdio::null()).stdout(Stdio::piped());
        let mut child = command.stderr(Stdio::null()).spawn().map_err(|error| match error.kind() {
            ErrorKind::NotFound => ProbeError::Absent(program.into()),
            _ => failed(&error),
        })?;
        let (sender, receiver) = mpsc::channel();
        let stdout = child.stdout.take();
        std::thread::spawn(move || {
            let mut bytes = Vec::new();
            let _ = stdout.map(|stdout| stdout.take(64 << 20).read_to_end(&mut bytes));
            sender.send(bytes)
        });
        let Ok(bytes) = receiver.recv_timeout(PROBE_LIMIT) else {
            let _ = child.kill();
            return Err(failed(&format!("no answer in {} s", PROBE_LIMIT.as_secs())));
        };
        let text = String::from_utf8_lossy(&bytes)
            .lines()
            .map(|line| strip_ansi_escapes::strip_str(line.replace('\t', " ")) + "\n")
            .collect::<String>();
        match child.wait().map_err(|error| failed(&error))? {
            status if status.success() => Ok(text),
            status => Err(failed(&format!("{} ({status})", cli::excerpt(text.trim(), 200)))),
        }
    }

    fn kfd_nodes(&self) -> Vec<String> {
        usable_kfd_nodes(Path::new("/"))
    }

    fn attribute(&self, path: &str) -> Option<String> {
        Some(fs::read_to_string(path).ok()?.trim().to_owned()).filter(|text| !text.is_empty())
    }

    fn cores(&self) -> usize {
        std::thread::available_parallelism().map_or(1, usize::from)
    }
}

/// sysfs lists GPUs that a container or job may not use. ROCr skips those before it numbers the rest.
fn usable_kfd_nodes(root: &Path) -> Vec<String> {
    let folder = root.join("sys/class/kfd/kfd/topology/nodes");
    let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
    let mut numbers: Vec<u32> =
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    numbers.sort_unstable();
    let usable = |number: u32| {
        let node = folder.join(number.to_string());
        fs::read(node.join("gpu_id")).ok()?;
        let properties = fs::read_to_string(node.join("properties")).ok()?;
        let minor = crate::amd::property(&properties, "drm_render_minor")?;
        File::options().read(true).write(true).open(root.join(format!("dev/dri/renderD{minor}"))).ok()?;
        Some(properties + &fs::read_to_string(node.join("mem_banks/0/properties")).unwrap_or_default())
    };
    numbers.into_iter().filter_map(usable).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kfd_nodes_come_in_numeric_order_and_only_with_a_render_node() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join("dev/dri")).unwrap();
        for (node, minor, is_passed_in) in [(10, 130, true), (2, 128, true), (3, 129, false)] {
            let folder = root.path().join(format!("sys/class/kfd/kfd/topology/nodes/{node}"));
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join("gpu_id"), "7").unwrap();
            fs::write(folder.join("properties"), format!("drm_render_minor {minor}")).unwrap();
            if is_passed_in {
                fs::write(root.path().join(format!("dev/dri/renderD{minor}")), "").unwrap();
            }
        }
        assert_eq!(usable_kfd_nodes(root.path()), ["drm_render_minor 128", "drm_render_minor 130"]);
    }
}
