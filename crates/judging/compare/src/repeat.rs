//! The cases to measure again, as lines of input for drv-run.

use indexmap::{IndexMap, IndexSet};
use records::{Record, field};
use stats::Schedule;

use crate::model::{Comparison, Row};

impl Comparison {
    /// A line for each case that `schedule` measures again after so many `taken` samples a side. Where only some
    /// of its parts need them, the line is a record that names those.
    pub fn cases_to_repeat(&self, schedule: Schedule, taken: usize) -> Vec<String> {
        let blocking = |row: &Row| row.advice().filter(|_| row.outcome.blocks());
        self.cases_with(|row| row.needs_samples && schedule.repeats(taken, blocking(row)))
    }

    /// Like [`Comparison::cases_to_repeat`], for the rows that are `wanted`.
    pub fn cases_with(&self, wanted: impl Fn(&Row) -> bool) -> Vec<String> {
        let line = |rows: Vec<&Row>| match wanted_parts(&rows, &wanted) {
            Some(parts) => line_with_parts(rows[0], &parts),
            None => plain_line(rows[0]),
        };
        self.rows_by_case(&wanted).map(line).collect()
    }

    /// A plain line for each case that needs more samples, for scripts that cannot run single parts.
    pub fn whole_cases_to_repeat(&self) -> Vec<String> {
        self.rows_by_case(|row| row.needs_samples).map(|rows| plain_line(rows[0])).collect()
    }

    /// All rows of each case that has a `wanted` one.
    fn rows_by_case(&self, wanted: impl Fn(&Row) -> bool) -> impl Iterator<Item = Vec<&Row>> {
        let mut cases: IndexMap<&str, Vec<&Row>> = IndexMap::new();
        for row in &self.rows {
            cases.entry(&row.case).or_default().push(row);
        }
        cases.into_values().filter(move |rows| rows.iter().any(|row| wanted(row)))
    }
}

fn name_and_command(row: &Row) -> String {
    match &row.command {
        Some(command) => format!("{}: {command}", shell_words::quote(&row.case)),
        None => row.case.to_string(),
    }
}

fn plain_line(row: &Row) -> String {
    name_and_command(row).replace(['\r', '\n'], " ")
}

fn line_with_parts(row: &Row, parts: &str) -> String {
    let mut record = Record::default();
    record.set_text(field::CASE, &name_and_command(row));
    record.set_text(field::ONLY_PARTS, parts);
    let mut line = Vec::new();
    records::write_json(&mut line, record.iter()).expect("writing to memory cannot fail");
    String::from_utf8_lossy(&line).trim_end().to_owned()
}

/// The parts among `rows` that are `wanted`, one a line, unless the whole case has to run.
fn wanted_parts(rows: &[&Row], wanted: impl Fn(&Row) -> bool) -> Option<String> {
    // A trace's total is that of the whole program.
    if rows.iter().all(|row| wanted(row)) || rows.iter().any(|row| row.traced.is_some()) {
        return None;
    }
    let open = rows.iter().filter(|row| wanted(row));
    let parts: IndexSet<_> = open.map(|row| row.part.text()).collect::<Option<_>>()?;
    Some(Vec::from_iter(parts).join("\n"))
}
