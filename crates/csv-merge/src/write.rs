//! The table as CSV or JSON lines.

use std::io::{self, Write};

use records::CsvWriter;

use crate::table::{Column, Row, Table};

pub fn csv(table: &Table, rows: &[Row], out: &mut impl Write) -> io::Result<()> {
    let (columns, names): (Vec<Column>, Vec<&str>) = table.columns().unzip();
    if columns.is_empty() {
        return Ok(());
    }
    let mut writer = CsvWriter::new(out);
    writer.header(names)?;
    let mut cells = Vec::new();
    for &row in rows {
        table.spread(row, &mut cells);
        writer.row(columns.iter().map(|&column| cells[column]))?;
    }
    writer.finish()
}

pub fn json_lines(table: &Table, rows: &[Row], out: &mut impl Write) -> io::Result<()> {
    let mut cells = Vec::new();
    for &row in rows {
        table.spread(row, &mut cells);
        records::write_json(out, table.columns().filter_map(|(column, name)| Some((name, cells[column]?))))?;
    }
    Ok(())
}
