//! The columns of all inputs, through which rows are packed and read.

use anyhow::{Result, anyhow};
use indexmap::IndexSet;
use records::{Record, Status, Value, field};

use crate::row::{Column, Packer, Row};

const COLUMN_LIMIT: usize = 4096;

#[derive(Clone, Default)]
pub struct Table {
    names: IndexSet<String>,
    row_count: u64,
    has_ok_row: bool,
    /// Values from `--set`, which hide the rows' own.
    constants: Vec<(Column, String)>,
}

impl Table {
    pub fn add_columns<'a>(&mut self, names: impl Iterator<Item = &'a str>) {
        self.names.extend(names.map(str::to_owned));
    }

    /// Makes `record` the next row.
    pub fn pack<'a>(&mut self, record: &Record, packer: &'a mut Packer) -> Result<&'a [u8], String> {
        packer.start(self.row_count, record.len());
        self.row_count += 1;
        self.has_ok_row = self.has_ok_row || record.status() == Status::Ok;
        let mut column = 0;
        for (name, value) in record.iter() {
            // Fields nearly always come in the order of the columns.
            if self.names.get_index(column).is_none_or(|expected| expected != name) {
                column = self
                    .names
                    .get_index_of(name)
                    .unwrap_or_else(|| self.names.insert_full(name.to_owned()).0);
            }
            if column >= COLUMN_LIMIT {
                return Err(format!("the inputs have more than the limit of {COLUMN_LIMIT} columns"));
            }
            packer.add(column, value);
            column += 1;
        }
        Ok(packer.finish())
    }

    /// Gives every row this value, or with empty text takes the column away.
    pub fn set_everywhere(&mut self, name: &str, text: &str) {
        let column = self
            .find(name)
            .unwrap_or_else(|| self.names.insert_full(field::known(name).unwrap_or(name).into()).0);
        self.constants.retain(|(other, _)| *other != column);
        self.constants.push((column, text.to_owned()));
        if self.names[column] == field::STATUS {
            self.has_ok_row = self.row_count > 0 && Status::parse(Some(text)) == Status::Ok;
        }
    }

    /// The columns of the output.
    pub fn columns(&self) -> impl Iterator<Item = (Column, &str)> {
        self.names
            .iter()
            .map(String::as_str)
            .enumerate()
            .filter(|(column, _)| self.constant(*column) != Some(""))
    }

    /// The column that the user calls `name`: by its exact name, in another letter case, or by test_perf.py's.
    pub fn find(&self, name: &str) -> Option<Column> {
        self.names
            .get_index_of(name)
            .or_else(|| self.names.iter().position(|own| field::same_name(own, name.trim())))
            .or_else(|| self.names.get_index_of(unaliased(name)))
    }

    /// Like [`Table::find`], for a name given to `option`. An unknown name is an error, so that a typing
    /// mistake cannot select nothing. Columns that depend on how the runs went may be absent: there is no `error`
    /// if all passed, and no `time_ms` if all failed.
    pub fn require(&self, option: &str, name: &str) -> Result<Option<Column>> {
        let is_optional = || match field::known(unaliased(name)) {
            Some(field::PART | field::STATUS | field::ERROR | field::WARNING) => true,
            None if !field::is_measurement(name) => self.row_count == 0,
            _ => !self.has_ok_row,
        };
        match self.find(name) {
            None if !is_optional() => {
                let names: Vec<&str> = self.columns().map(|(_, name)| name).collect();
                Err(anyhow!(
                    "{option}: no input has a column \"{name}\"; there are: {}",
                    cli::excerpt(&names.join(", "), 500)
                ))
            }
            found => Ok(found),
        }
    }

    /// A cell; `None` if it is absent, or `column` is.
    pub fn get<'a>(&'a self, row: Row<'a>, column: Option<Column>) -> Option<Value<'a>> {
        let column = column?;
        match self.constant(column) {
            Some(text) => Some(Value::infer(&self.names[column], text)).filter(|_| !text.is_empty()),
            None => row.cells().find(|(own, _)| *own == column).map(|(_, value)| value),
        }
    }

    /// The text of the cell in the column that [`Table::find`] gives for `name`.
    pub fn text<'a>(&'a self, row: Row<'a>, name: &str) -> Option<&'a str> {
        self.get(row, self.find(name)).map(|value| value.text)
    }

    /// A whole row, indexed by column.
    pub fn cells_by_column<'a>(&'a self, row: Row<'a>) -> Vec<Option<Value<'a>>> {
        let mut cells = Vec::with_capacity(self.names.len());
        cells.resize(self.names.len(), None);
        for (column, value) in row.cells() {
            cells[column] = Some(value);
        }
        for &(column, _) in &self.constants {
            cells[column] = self.get(row, Some(column));
        }
        cells
    }

    pub fn status(&self, row: Row<'_>) -> Status {
        Status::parse(self.get(row, self.names.get_index_of(field::STATUS)).map(|value| value.text))
    }

    pub fn is_disturbed(&self, row: Row<'_>) -> bool {
        records::is_disturbed(
            self.get(row, self.names.get_index_of(field::DISTURBED)).map(|value| value.text),
        )
    }

    fn constant(&self, column: Column) -> Option<&str> {
        self.constants.iter().find(|(own, _)| *own == column).map(|(_, text)| text.as_str())
    }
}

/// Our name for one of test_perf.py's columns; any other name as it is.
fn unaliased(name: &str) -> &str {
    field::MIOPEN_ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, ours)| ours)
}
