//! What every report format provides.

use std::io;
use std::path::{Path, PathBuf};

use cli::Output;

use crate::group::Group;
use crate::objective::Objective;
use crate::space::Problem;
use crate::winners::Winners;

/// What a search has found. `groups` are in the order of the problem's groups.
#[derive(Clone, Copy)]
pub struct Results<'a> {
    pub problem: &'a Problem,
    pub objective: &'a Objective,
    pub groups: &'a [Group],
    pub winners: &'a Winners,
    /// Whether the search ran to its end.
    pub is_complete: bool,
}

/// What a report is for, which decides when it may replace an earlier file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// It tells what the search did, and is always written.
    Account,
    /// It stores winners, and keeps the earlier ones that the search does not replace.
    Store,
    /// Users' code reads it, so only a search that has ended replaces it.
    Code,
}

/// One format of report. It only writes: the caller opens and finishes the output.
pub trait Report {
    /// Says, before the search, why the results of `problem` would not fit this format.
    fn check(&self, _problem: &Problem) -> Result<(), String> {
        Ok(())
    }

    fn purpose(&self) -> Purpose;

    /// Whether the user has named a folder, in which the format names its own file.
    fn is_for_folder(&self) -> bool {
        false
    }

    /// The file to write, if the user named `path`.
    fn file(&self, path: &Path, _results: Results<'_>) -> io::Result<PathBuf> {
        Ok(path.into())
    }

    fn write(&self, results: Results<'_>, out: &mut Output) -> io::Result<()>;
}
