//! What one process has traced, and its form as a file.
//!
//! The file has no version: the library that writes it comes out of the binary that reads it, and it is removed
//! when the command ends.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// The extension of the reports in the library's folder.
pub const REPORT_EXTENSION: &str = "report";
/// The file beside the library that holds the name of the wanted range, if there is one.
pub const RANGE_FILE: &str = "range";

/// The launches of one kernel with one geometry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Total {
    /// How many there were.
    pub launches: u64,
    /// Their time on the GPU, together.
    pub nanoseconds: u64,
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
    /// The totals by mangled name, and then by the three sizes of the grid and the three of the block.
    pub kernels: BTreeMap<String, BTreeMap<[u32; 6], Total>>,
}

impl Report {
    /// Adds one launch.
    pub(crate) fn add(&mut self, kernel: &str, geometry: [u32; 6], nanoseconds: u64) {
        let geometries = match self.kernels.get_mut(kernel) {
            Some(geometries) => geometries,
            None => self.kernels.entry(kernel.to_owned()).or_default(),
        };
        let total = geometries.entry(geometry).or_default();
        total.launches += 1;
        total.nanoseconds = total.nanoseconds.saturating_add(nanoseconds);
    }

    /// Reads what `Display` wrote. Anything else, such as a file that was cut short, gives `None`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut report = Self::default();
        let mut kernel = None;
        for line in text.strip_suffix("\nend\n")?.lines() {
            match line.split_once(' ')? {
                ("pid", pid) => report.pid = pid.parse().ok()?,
                ("finished", flag) => report.is_finished = flag.parse().ok()?,
                ("range", flag) => report.saw_range = flag.parse().ok()?,
                ("error", message) => report.setup_error = Some(message.to_owned()),
                ("gap", message) => _ = report.gaps.insert(message.to_owned()),
                ("kernel", name) => kernel = Some(name),
                ("total", numbers) => {
                    let mut numbers = numbers.split(' ');
                    let mut geometry = [0; 6];
                    for size in &mut geometry {
                        *size = numbers.next()?.parse().ok()?;
                    }
                    let launches = numbers.next()?.parse().ok()?;
                    let nanoseconds = numbers.next()?.parse().ok()?;
                    let geometries = report.kernels.entry(kernel?.to_owned()).or_default();
                    geometries.insert(geometry, Total { launches, nanoseconds });
                }
                _ => return None,
            }
        }
        Some(report)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let one_line = |text: &str| text.replace(['\n', '\r'], " ");
        writeln!(out, "pid {}\nfinished {}\nrange {}", self.pid, self.is_finished, self.saw_range)?;
        if let Some(message) = &self.setup_error {
            writeln!(out, "error {}", one_line(message))?;
        }
        for message in &self.gaps {
            writeln!(out, "gap {}", one_line(message))?;
        }
        for (name, geometries) in &self.kernels {
            writeln!(out, "kernel {}", one_line(name))?;
            for (geometry, total) in geometries {
                out.write_str("total")?;
                for size in geometry {
                    write!(out, " {size}")?;
                }
                writeln!(out, " {} {}", total.launches, total.nanoseconds)?;
            }
        }
        writeln!(out, "end")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_reads_back_whole_or_not_at_all() {
        let mut report = Report { pid: 7, is_finished: true, ..Report::default() };
        report.gaps.insert("lost 3 records".into());
        report.add("a kernel", [1, 2, 3, 4, 5, 6], 10);
        report.add("a kernel", [1, 2, 3, 4, 5, 6], 30);
        report.add("append", [9; 6], 1);
        assert_eq!(report.kernels["a kernel"][&[1, 2, 3, 4, 5, 6]], Total { launches: 2, nanoseconds: 40 });
        let text = report.to_string();
        assert_eq!(Report::parse(&text), Some(report));
        for length in 0..text.len() {
            assert_eq!(Report::parse(&text[..length]), None, "{length}");
        }
    }
}
