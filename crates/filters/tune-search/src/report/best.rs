//! `--best`: the record of each group's winner.

use std::io;

use cli::Output;

use super::format::{Purpose, Report, Results};

pub struct Best;

impl Report for Best {
    fn purpose(&self) -> Purpose {
        Purpose::Store
    }

    fn write(&self, results: Results<'_>, out: &mut Output) -> io::Result<()> {
        let winners = results.winners;
        let ours = winners.of_groups.iter().filter(|winner| !winners.outdone.contains(&winner.group));
        for record in ours.map(|winner| &winner.record).chain(&winners.others) {
            records::write_json(out, record.iter())?;
        }
        Ok(())
    }
}
