//! `--format test-perf`: the lines of MIOpen's test_perf.py, for the scripts that search them.

use std::io::{self, Write};

use cli::{Output, printable};

use super::breakdown::Section;
use super::numbers::precise;
use crate::model::{Answer, Comparison, Condition, Outcome, Row, Sides, Verdict};

pub(super) fn write(comparison: &Comparison, out: &mut Output) -> io::Result<()> {
    for why in comparison.breakdowns.iter().filter_map(|breakdown| Section::of(breakdown).plain_why()) {
        writeln!(out, "{}\n", printable(&why))?;
    }
    for row in comparison.rows.iter().filter(|row| row.fails() || row.has(Condition::SolverChanged)) {
        writeln!(out, "{}", printable(&row.title()))?;
        if let Some((old, new)) = row.solver_change() {
            writeln!(out, "Winning solver changed from {} to {}", printable(old), printable(new))?;
        }
        if row.fails() {
            write_failure(row, out)?;
        }
        writeln!(out)?;
    }
    // test_perf.py has no line for a suite, and a failure must not be silent.
    for suite in comparison.deciding_suites().filter(|suite| suite.outcome == Outcome::Fails) {
        writeln!(out, "FAILED for {}: {:+.2}%", printable(&suite.title), suite.change)?;
    }
    if let Answer::CannotTell(why) = comparison.answer() {
        writeln!(out, "CANNOT TELL: {}", printable(&why))?;
    }
    Ok(())
}

fn write_failure(row: &Row, out: &mut Output) -> io::Result<()> {
    match row.verdict {
        Verdict::Failed => {
            writeln!(out, "FAILED to run: {}", printable(row.reason().as_deref().unwrap_or_default()))
        }
        Verdict::Missing => writeln!(out, "FAILED: missing from the new results"),
        _ => {
            if let Some(change) = row.change() {
                writeln!(out, "Speedup: {:.2}%", -change)?;
            }
            let Sides { old, new } = row.sides.as_ref().map(|side| precise(side).unwrap_or_default());
            writeln!(out, "FAILED for new k_time: {new} - old k_time: {old}")
        }
    }
}
