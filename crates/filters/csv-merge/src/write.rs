//! The table as CSV or JSON lines.

use std::io::Write;

use anyhow::{Result, ensure};
use records::{CsvWriter, field};

use crate::row::Column;
use crate::rows::Sorted;
use crate::table::Table;

/// A column of the output: where its cells come from, if any input has them, and its name.
pub type Heading<'a> = (Option<Column>, &'a str);

/// The columns that `--columns` asks for, or else all.
pub fn choose_columns<'a>(
    table: &'a Table,
    wanted: &'a [(String, Option<String>)],
) -> Result<Vec<Heading<'a>>> {
    if wanted.is_empty() {
        return Ok(table.columns().map(|(column, name)| (Some(column), name)).collect());
    }
    let mut chosen: Vec<Heading<'a>> = Vec::new();
    for (asked, new_name) in wanted {
        let column = table.require("--columns", asked)?;
        let own_name = table.columns().find(|(own, _)| Some(*own) == column).map(|(_, name)| name);
        let name = new_name.as_deref().or(own_name).unwrap_or(asked.trim());
        let is_taken = chosen.iter().any(|(_, other)| field::same_name(other, name));
        ensure!(!is_taken, "--columns: two columns would be named \"{name}\"; rename one with COL=NEW");
        chosen.push((column, name));
    }
    Ok(chosen)
}

pub fn csv(table: &Table, columns: &[Heading<'_>], rows: &Sorted<'_>, out: &mut impl Write) -> Result<()> {
    if columns.is_empty() {
        return Ok(());
    }
    let mut writer = CsvWriter::new(out);
    writer.header(columns.iter().map(|(_, name)| *name))?;
    rows.visit(|row| {
        let cells = table.cells_by_column(row);
        Ok(writer.row(columns.iter().map(|&(column, _)| cells[column?]))?)
    })?;
    Ok(writer.finish()?)
}

pub fn json_lines(
    table: &Table,
    columns: &[Heading<'_>],
    rows: &Sorted<'_>,
    out: &mut impl Write,
) -> Result<()> {
    rows.visit(|row| {
        let cells = table.cells_by_column(row);
        Ok(records::write_json(
            out,
            columns.iter().filter_map(|&(column, name)| Some((name, cells[column?]?))),
        )?)
    })
}
