//! What every report format provides.

use std::io;

use cli::Output;

use crate::group::Group;
use crate::objective::Objective;
use crate::space::Problem;

/// What a search has found. `groups` are in the order of the problem's groups.
#[derive(Clone, Copy)]
pub struct Results<'a> {
    pub problem: &'a Problem,
    pub objective: &'a Objective,
    pub groups: &'a [Group],
}

/// One format of report. It only writes: the caller opens and finishes the output.
pub trait Report {
    fn write(&self, results: Results<'_>, out: &mut Output) -> io::Result<()>;
}
