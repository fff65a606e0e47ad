//! The table as CSV or JSON lines.

use std::io::Write;

use anyhow::Result;
use records::CsvWriter;

use crate::row::Column;
use crate::rows::Sorted;
use crate::table::Table;

pub fn csv(table: &Table, rows: &Sorted<'_>, out: &mut impl Write) -> Result<()> {
    let (columns, names): (Vec<Column>, Vec<&str>) = table.columns().unzip();
    if columns.is_empty() {
        return Ok(());
    }
    let mut writer = CsvWriter::new(out);
    writer.header(names)?;
    rows.visit(|row| {
        let cells = table.cells_by_column(row);
        Ok(writer.row(columns.iter().map(|&column| cells[column]))?)
    })?;
    Ok(writer.finish()?)
}

pub fn json_lines(table: &Table, rows: &Sorted<'_>, out: &mut impl Write) -> Result<()> {
    rows.visit(|row| {
        let cells = table.cells_by_column(row);
        Ok(records::write_json(
            out,
            table.columns().filter_map(|(column, name)| Some((name, cells[column]?))),
        )?)
    })
}
