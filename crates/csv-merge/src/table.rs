//! All rows in memory, compactly: one buffer of text, and a few bytes per cell.

use anyhow::{Result, anyhow};
use indexmap::IndexSet;
use records::{Kind, Record, Status, Value, field};

const COLUMN_LIMIT: usize = 4096;

/// A row's place in the input.
pub type Row = usize;
/// A column's place in the output.
pub type Column = usize;

struct Cell {
    length: u32,
    column: u16,
    kind: Kind,
}

#[derive(Default)]
pub struct Table {
    names: IndexSet<String>,
    text: String,
    cells: Vec<Cell>,
    /// Where each row starts in `cells` and in `text`.
    starts: Vec<(usize, usize)>,
    /// Values from `--set`, which hide the rows' own.
    constants: Vec<(Column, String)>,
}

impl Table {
    pub fn add_columns<'a>(&mut self, names: impl Iterator<Item = &'a str>) {
        self.names.extend(names.map(str::to_owned));
    }

    pub fn push(&mut self, record: &Record) -> Result<(), String> {
        self.starts.push((self.cells.len(), self.text.len()));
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
            self.cells.push(Cell {
                length: value.text.len() as u32,
                column: column as u16,
                kind: value.kind,
            });
            self.text.push_str(value.text);
            column += 1;
        }
        Ok(())
    }

    /// Gives every row this value, or with empty text takes the column away.
    pub fn set_everywhere(&mut self, name: &str, text: &str) {
        let column = self
            .find(name)
            .unwrap_or_else(|| self.names.insert_full(field::known(name).unwrap_or(name).into()).0);
        self.constants.retain(|(other, _)| *other != column);
        self.constants.push((column, text.to_owned()));
    }

    pub fn len(&self) -> usize {
        self.starts.len()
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

    /// Like [`Table::find`], for a name given to `option`. A misspelt one must not select nothing in silence,
    /// but how the runs went must not end a pipeline: good ones have no error, and failed ones no result.
    pub fn require(&self, option: &str, name: &str) -> Result<Option<Column>> {
        let is_optional = || match field::known(unaliased(name)) {
            Some(field::PART | field::STATUS | field::ERROR | field::WARNING) => true,
            None if !field::is_measurement(name) => self.len() == 0,
            _ => (0..self.len()).all(|row| self.status(row) != Status::Ok),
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
    pub fn get(&self, row: Row, column: Option<Column>) -> Option<Value<'_>> {
        let column = column?;
        match self.constant(column) {
            Some(text) => Some(Value::infer(&self.names[column], text)).filter(|_| !text.is_empty()),
            None => self.own_cells(row).find(|(own, _)| *own == column).map(|(_, value)| value),
        }
    }

    /// A whole row, indexed by column.
    pub fn spread<'a>(&'a self, row: Row, cells: &mut Vec<Option<Value<'a>>>) {
        cells.clear();
        cells.resize(self.names.len(), None);
        self.own_cells(row).for_each(|(column, value)| cells[column] = Some(value));
        self.constants.iter().for_each(|&(column, _)| cells[column] = self.get(row, Some(column)));
    }

    pub fn status(&self, row: Row) -> Status {
        Status::parse(self.get(row, self.names.get_index_of(field::STATUS)).map(|value| value.text))
    }

    fn constant(&self, column: Column) -> Option<&str> {
        self.constants.iter().find(|(own, _)| *own == column).map(|(_, text)| text.as_str())
    }

    fn own_cells(&self, row: Row) -> impl Iterator<Item = (Column, Value<'_>)> {
        let (first, mut offset) = self.starts[row];
        let end = self.starts.get(row + 1).map_or(self.cells.len(), |next| next.0);
        self.cells[first..end].iter().map(move |cell| {
            let start = offset;
            offset += cell.length as usize;
            (Column::from(cell.column), Value { kind: cell.kind, text: &self.text[start..offset] })
        })
    }
}

/// Our name for one of test_perf.py's columns; any other name as it is.
fn unaliased(name: &str) -> &str {
    field::MIOPEN_ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, ours)| ours)
}
