//! What every report format provides.

use std::io;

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

    fn write(&self, results: Results<'_>, out: &mut Output) -> io::Result<()>;
}
