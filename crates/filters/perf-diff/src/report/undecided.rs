//! `--undecided`: the cases to run again, one a line.

use std::io::{self, Write};

use cli::Output;
use indexmap::IndexSet;

use super::format::Report;
use crate::model::Comparison;

pub struct Undecided;

impl Report for Undecided {
    fn write_comparison(&self, comparison: &Comparison, out: &mut Output) -> io::Result<()> {
        let rows = comparison.rows.iter().filter(|row| row.needs_samples);
        let cases: IndexSet<&String> = rows.map(|row| &row.case).collect();
        for case in cases {
            writeln!(out, "{}", case.replace(['\r', '\n'], " "))?;
        }
        Ok(())
    }
}
