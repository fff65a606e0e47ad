//! `--to miopen`: the result file of MIOpen's test_perf.py.
//!
//! That script pairs two files row by row and stops unless `Driver` is equal to the letter, so commands
//! and solvers are spelt as it would have spelt them.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::Result;
use miopen::{Command, Direction};
use records::{CsvWriter, Status, Value, field, number};

use crate::table::{Row, Table};

const HEADER: [&str; 6] =
    ["Driver", "k_time", "wall_time", field::SOLVER_ID, field::SOLVER_NAME, field::FDB_KEY];

pub fn write(table: &Table, rows: &[Row], out: &mut impl Write) -> Result<()> {
    let case = table.require("--to miopen", field::CASE)?;
    let mut commands: BTreeMap<String, Vec<Row>> = BTreeMap::new();
    for &row in rows.iter().filter(|&&row| table.status(row) != Status::Skipped) {
        let case = table.get(row, case).map_or("", |value| value.text);
        commands
            .entry(Command::parse(case).map_or_else(|| case.to_owned(), |command| command.as_stored()))
            .or_default()
            .push(row);
    }
    let mut writer = CsvWriter::with_crlf(out);
    writer.header(HEADER)?;
    for (driver, rows) in &commands {
        let cells = summarise(table, rows);
        let cells = HEADER[1..]
            .iter()
            .zip(&cells)
            .map(|(name, cell)| cell.as_deref().map(|text| Value::infer(name, text)));
        writer.row([Some(Value::text(driver))].into_iter().chain(cells))?;
    }
    Ok(writer.finish()?)
}

/// The cells after `Driver`. All are empty if any run failed, so that no reader can pass the command.
fn summarise(table: &Table, rows: &[Row]) -> [Option<String>; 5] {
    if rows.iter().any(|&row| table.status(row).is_failure()) {
        return Default::default();
    }
    let text = |row: Row, name: &str| table.get(row, table.find(name)).map(|value| value.text);
    let rank = |row: Row| text(row, field::PART).map(|part| (Direction::from_part(part), part));
    let last = rows.iter().map(|&row| rank(row)).max().flatten();
    let mut rows: Vec<Row> = rows.iter().copied().filter(|&row| rank(row) == last).collect();
    let median =
        |name: &str| number::median(&rows.iter().filter_map(|&row| text(row, name)).collect::<Vec<_>>());
    let (time, wall) = (median(field::TIME_MS), median(field::WALL_MS));
    // The solver is that of the run in the middle.
    let time_of = |row: &Row| text(*row, field::TIME_MS).and_then(number::to_f64).unwrap_or(f64::MAX);
    rows.sort_by(|a, b| time_of(a).total_cmp(&time_of(b)));
    let typical = |name: &str| text(rows[(rows.len() - 1) / 2], name);
    let [id, name, key] = [
        typical(field::SOLVER_ID),
        typical(field::SOLVER_NAME).map(miopen::short_solver_name),
        typical(field::FDB_KEY),
    ];
    [time, wall, id.map(str::to_owned), name.map(str::to_owned), key.map(str::to_owned)]
}
