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

/// One format of report. It only writes: the caller opens and finishes the output.
pub trait Report {
    /// Says, before the search, why the results of `problem` would not fit this format.
    fn check(&self, _problem: &Problem) -> Result<(), String> {
        Ok(())
    }

    /// Whether the report is of no use without a winner, so that an earlier one is better left in place.
    fn needs_a_winner(&self) -> bool {
        false
    }

    /// The file to write, if the user named `path`. Only a format that knows its file's name takes a folder.
    fn file(&self, path: &Path, _results: Results<'_>) -> io::Result<PathBuf> {
        Ok(path.into())
    }

    fn write(&self, results: Results<'_>, out: &mut Output) -> io::Result<()>;
}
