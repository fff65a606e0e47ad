//! `--undecided` and `--undecided-parts`: the cases to run again, one a line.

use std::io::{self, Write};

use cli::Output;
use indexmap::{IndexMap, IndexSet};
use records::{Record, field};

use super::format::Report;
use crate::model::{Comparison, Row};

pub struct Undecided {
    /// Whether a case of which only some parts need samples gets a record that names those.
    pub names_parts: bool,
}

impl Report for Undecided {
    fn write_comparison(&self, comparison: &Comparison, out: &mut Output) -> io::Result<()> {
        let mut cases: IndexMap<&str, Vec<&Row>> = IndexMap::new();
        for row in &comparison.rows {
            cases.entry(&row.case).or_default().push(row);
        }
        for (case, rows) in cases {
            if !rows.iter().any(|row| row.needs_samples) {
                continue;
            }
            let line = match &rows[0].command {
                Some(command) => format!("{}: {command}", shell_words::quote(case)),
                None => case.to_owned(),
            };
            match open_parts(&rows).filter(|_| self.names_parts) {
                Some(parts) => {
                    let mut record = Record::default();
                    record.set_text(field::CASE, &line);
                    record.set_text(field::ONLY_PARTS, &parts);
                    records::write_json(out, record.iter())?;
                }
                None => writeln!(out, "{}", line.replace(['\r', '\n'], " "))?,
            }
        }
        Ok(())
    }
}

/// The parts among `rows` that need samples, one a line, unless the whole case has to run.
fn open_parts(rows: &[&Row]) -> Option<String> {
    // A trace's total is that of the whole program.
    if rows.iter().all(|row| row.needs_samples) || rows.iter().any(|row| row.kernel.is_some()) {
        return None;
    }
    let open = rows.iter().filter(|row| row.needs_samples);
    let parts: IndexSet<&str> = open.map(|row| row.part.as_deref()).collect::<Option<_>>()?;
    Some(Vec::from_iter(parts).join("\n"))
}
