//! `--to miopen`: the result file of MIOpen's test_perf.py.
//!
//! That script pairs two files row by row and stops unless `Driver` is equal to the letter, so commands
//! and solvers are spelt as it would have spelt them.

use std::io::Write;

use anyhow::Result;
use miopen::{Command, Direction};
use records::{CsvWriter, Status, Value, field, number};

use crate::order::KeyOf;
use crate::row::Row;
use crate::rows::Rows;
use crate::select::Key;
use crate::table::Table;

const HEADER: [&str; 6] =
    ["Driver", "k_time", "wall_time", field::SOLVER_ID, field::SOLVER_NAME, field::FDB_KEY];

/// Writes one row for each command. `key_of` chooses the rows, and orders those of one command.
/// It returns the commands that have only disturbed times.
pub fn write(table: &Table, rows: Rows, key_of: &KeyOf<'_>, out: &mut impl Write) -> Result<Vec<String>> {
    let case = table.require("--to miopen", field::CASE)?;
    let driver_of = |row: Row<'_>| {
        let case = table.get(row, case).map_or("", |value| value.text);
        Command::parse(case).map_or_else(|| case.to_owned(), |command| command.as_stored())
    };
    let by_driver = |row: Row<'_>, key: &mut Vec<u8>| {
        Key::Text(&driver_of(row)).write(false, key);
        table.status(row) != Status::Skipped && key_of(row, key)
    };
    let rows = rows.sorted(&by_driver)?;
    let mut writer = CsvWriter::with_crlf(out);
    writer.header(HEADER)?;
    let mut only_disturbed = Vec::new();
    let mut write_command = |driver: &str, packed: &[u8]| {
        if packed.is_empty() {
            return Ok(());
        }
        let cells = summarise(table, &Row::all_of(packed).collect::<Vec<_>>());
        if cells.is_none() {
            only_disturbed.push(driver.to_owned());
        }
        let cells = cells.unwrap_or_default();
        let cells = HEADER[1..]
            .iter()
            .zip(&cells)
            .map(|(name, cell)| cell.as_deref().map(|text| Value::infer(name, text)));
        writer.row([Some(Value::text(driver))].into_iter().chain(cells))
    };
    let mut driver = String::new();
    let mut packed = Vec::new();
    rows.visit(|row| {
        let own = driver_of(row);
        if own != driver {
            write_command(&driver, &packed)?;
            driver = own;
            packed.clear();
        }
        packed.extend_from_slice(row.bytes());
        Ok(())
    })?;
    write_command(&driver, &packed)?;
    writer.finish()?;
    Ok(only_disturbed)
}

/// The cells after `Driver`. All are empty if any run failed, so that no reader can pass the command.
/// There are none if every time was disturbed.
fn summarise<'a>(table: &'a Table, rows: &[Row<'a>]) -> Option<[Option<String>; 5]> {
    if rows.iter().any(|&row| table.status(row).is_failure()) {
        return Some(Default::default());
    }
    let text = |row: Row<'a>, name: &str| table.text(row, name);
    let rank = |row: Row<'a>| text(row, field::PART).map(|part| (Direction::from_part(part), part));
    let last = rows.iter().map(|&row| rank(row)).max().flatten();
    // The format cannot mark a time as disturbed.
    let mut rows: Vec<Row<'a>> =
        rows.iter().copied().filter(|&row| rank(row) == last && !table.is_disturbed(row)).collect();
    if rows.is_empty() {
        return None;
    }
    let median =
        |name: &str| number::median(&rows.iter().filter_map(|&row| text(row, name)).collect::<Vec<_>>());
    let time = median(field::TIME_MS);
    let wall = median(field::WALL_MS);
    // The solver is that of the run in the middle.
    let time_of = |row: &Row<'a>| text(*row, field::TIME_MS).and_then(number::to_f64).unwrap_or(f64::MAX);
    rows.sort_by(|a, b| time_of(a).total_cmp(&time_of(b)));
    let typical = |name: &str| text(rows[(rows.len() - 1) / 2], name);
    let [id, name, key] = [
        typical(field::SOLVER_ID),
        typical(field::SOLVER_NAME).map(miopen::short_solver_name),
        typical(field::FDB_KEY),
    ];
    Some([time, wall, id.map(str::to_owned), name.map(str::to_owned), key.map(str::to_owned)])
}
