//! What one process has traced besides its events, and its form as a file.
//!
//! The file has no version: the library that writes it comes out of the binary that reads it, and it is removed
//! when the command ends.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

/// The extension of the reports in the library's folder.
pub const REPORT_EXTENSION: &str = "report";
/// The file beside the library that holds the name of the wanted range, if there is one.
pub const RANGE_FILE: &str = "range";

/// How a kernel was launched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The three sizes of the grid, and the three of the block.
    pub geometry: [u32; 6],
    /// The registers of one thread.
    pub registers: u32,
    /// The static and dynamic shared memory of one block.
    pub shared_bytes: u32,
}

/// A kernel that was launched in one shape.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Kernel {
    /// Its mangled name.
    pub name: String,
    /// How it was launched.
    pub shape: Shape,
    /// The stack of one thread, if its module tells.
    pub stack_bytes: Option<u32>,
    /// A hash of its machine code, if its module tells.
    pub code: Option<u64>,
}

/// A GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Device {
    /// What identifies it across processes, each of which may number the GPUs differently.
    pub uuid: u128,
    /// How many multiprocessors it has.
    pub multiprocessors: u32,
}

/// The trace of one process so far.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// The process's id.
    pub pid: u32,
    /// Whether the last records were collected as the process ended.
    pub is_finished: bool,
    /// Whether the wanted range was ever open.
    pub saw_range: bool,
    /// Why tracing could not be set up.
    pub setup_error: Option<String>,
    /// Why the trace is not whole. Each follows the words "process 123".
    pub gaps: BTreeSet<String>,
    /// How much of the file of events this report describes.
    pub event_bytes: u64,
    /// The kernels, which the events name by their places in this list.
    pub kernels: Vec<Kernel>,
    /// The GPUs, likewise.
    pub devices: Vec<Device>,
    /// The name and the file of each loaded CUDA library. The driver's name is `cuda`.
    pub libraries: Vec<(String, PathBuf)>,
}

impl Report {
    /// Reads what `Display` wrote. Anything else, such as a file that was cut short, gives `None`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut report = Self::default();
        for line in text.strip_suffix("\nend\n")?.lines() {
            match line.split_once(' ')? {
                ("pid", pid) => report.pid = pid.parse().ok()?,
                ("finished", flag) => report.is_finished = flag.parse().ok()?,
                ("range", flag) => report.saw_range = flag.parse().ok()?,
                ("events", bytes) => report.event_bytes = bytes.parse().ok()?,
                ("error", message) => report.setup_error = Some(message.to_owned()),
                ("gap", message) => _ = report.gaps.insert(message.to_owned()),
                ("kernel", words) => report.kernels.push(parse_kernel(words)?),
                ("device", words) => {
                    let (uuid, count) = words.split_once(' ')?;
                    report
                        .devices
                        .push(Device { uuid: uuid.parse().ok()?, multiprocessors: count.parse().ok()? });
                }
                ("library", words) => {
                    let (name, path) = words.split_once(' ')?;
                    report.libraries.push((name.to_owned(), path.into()));
                }
                _ => return None,
            }
        }
        Some(report)
    }
}

fn parse_kernel(words: &str) -> Option<Kernel> {
    let (mut words, mut shape) = (words.splitn(11, ' '), Shape::default());
    for number in shape.geometry.iter_mut().chain([&mut shape.registers, &mut shape.shared_bytes]) {
        *number = words.next()?.parse().ok()?;
    }
    let (stack_bytes, code) = (words.next()?.parse().ok(), words.next()?.parse().ok());
    Some(Kernel { name: words.next()?.to_owned(), shape, stack_bytes, code })
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let one_line = |text: &str| text.replace(['\n', '\r'], " ");
        let or_dash = |number: Option<u64>| number.map_or("-".into(), |number| number.to_string());
        writeln!(out, "pid {}\nfinished {}\nrange {}", self.pid, self.is_finished, self.saw_range)?;
        writeln!(out, "events {}", self.event_bytes)?;
        if let Some(message) = &self.setup_error {
            writeln!(out, "error {}", one_line(message))?;
        }
        for message in &self.gaps {
            writeln!(out, "gap {}", one_line(message))?;
        }
        for Kernel { name, shape, stack_bytes, code } in &self.kernels {
            out.write_str("kernel")?;
            for number in shape.geometry.iter().chain([&shape.registers, &shape.shared_bytes]) {
                write!(out, " {number}")?;
            }
            writeln!(out, " {} {} {}", or_dash(stack_bytes.map(u64::from)), or_dash(*code), one_line(name))?;
        }
        for device in &self.devices {
            writeln!(out, "device {} {}", device.uuid, device.multiprocessors)?;
        }
        for (name, path) in &self.libraries {
            writeln!(out, "library {name} {}", one_line(&path.to_string_lossy()))?;
        }
        writeln!(out, "end")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_reads_back_whole_or_not_at_all() {
        let shape = Shape { geometry: [1, 2, 3, 4, 5, 6], registers: 32, shared_bytes: 1024 };
        let report = Report {
            pid: 7,
            is_finished: true,
            gaps: ["lost 3 records".into()].into(),
            event_bytes: 90,
            kernels: vec![
                Kernel { name: "a kernel".into(), shape, stack_bytes: Some(144), code: Some(u64::MAX) },
                Kernel { name: "append".into(), ..Kernel::default() },
            ],
            devices: vec![Device { uuid: u128::MAX, multiprocessors: 132 }],
            libraries: vec![("cublas".into(), "/a b/libcublas.so.13".into())],
            ..Report::default()
        };
        let text = report.to_string();
        assert_eq!(Report::parse(&text), Some(report));
        for length in 0..text.len() {
            assert_eq!(Report::parse(&text[..length]), None, "{length}");
        }
    }
}
