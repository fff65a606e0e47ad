//! `--best`: the record of each group's winner.

use std::io;

use cli::Output;

use super::format::{Report, Results};

pub struct Best;

impl Report for Best {
    fn write(&self, results: Results<'_>, out: &mut Output) -> io::Result<()> {
        for winner in results.winners {
            records::write_json(out, winner.record.iter())?;
        }
        Ok(())
    }
}
