//! `--format test-perf`: the lines of MIOpen's test_perf.py, for the scripts that search them.

use std::io::{self, Write};

use cli::printable;

use super::{Report, rounded};
use crate::row::Verdict;

pub fn write(report: &Report<'_>, out: &mut impl Write) -> io::Result<()> {
    for row in report.rows.iter().filter(|row| row.fails || row.has_solver_changed) {
        writeln!(out, "{}", printable(&row.title()))?;
        if let Some((old, new)) =
            row.old.solver.as_ref().zip(row.new.solver.as_ref()).filter(|_| row.has_solver_changed)
        {
            writeln!(out, "Winning solver changed from {} to {}", printable(old), printable(new))?;
        }
        let [old, new] = [&row.old, &row.new]
            .map(|side| side.digits.clone().or_else(|| side.centre.map(rounded)).unwrap_or_default());
        match row.verdict {
            _ if !row.fails => {}
            Verdict::Failed => {
                writeln!(out, "FAILED to run: {}", printable(row.reason.as_deref().unwrap_or_default()))?
            }
            Verdict::Missing => writeln!(out, "FAILED: missing from the new results")?,
            _ => {
                row.change().map_or(Ok(()), |change| writeln!(out, "Speedup: {:.2}%", -change))?;
                writeln!(out, "FAILED for new k_time: {new} - old k_time: {old}")?;
            }
        }
        writeln!(out)?;
    }
    Ok(())
}
