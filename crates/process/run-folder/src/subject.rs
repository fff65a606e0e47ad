//! What a run measures.

use std::collections::BTreeMap;
use std::path::PathBuf;

/// What a run measures. A run is not resumed once any of it has changed.
#[derive(Debug, Default)]
pub struct Subject {
    /// Folders in which every program and library counts, at any depth.
    pub builds: Vec<PathBuf>,
    /// Checkouts that the run builds itself, in which every source file counts.
    pub sources: Vec<PathBuf>,
    /// Files that hold cases. Each counts whatever it holds, and need not exist.
    pub case_files: Vec<PathBuf>,
    /// A file with a command on each line. The programs that they name count, but the lines may change.
    pub command_list: Option<PathBuf>,
    /// More commands, or parts of one, whose programs count.
    pub commands: Vec<String>,
    /// Whatever else counts, by name, such as variables. Only a hash of each value is stored.
    pub settings: BTreeMap<String, String>,
}
