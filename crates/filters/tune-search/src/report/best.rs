//! `--best`: the record of each group's winner.

use std::io;

use cli::Output;

use super::format::{Report, Results};
use crate::group::Group;

pub struct Best;

impl Report for Best {
    fn write(&self, results: Results<'_>, out: &mut Output) -> io::Result<()> {
        for (run, _) in results.groups.iter().filter_map(Group::winner) {
            records::write_json(out, run.record.iter())?;
        }
        Ok(())
    }
}
