//! One entry, as cells that know their place in the line.

use records::dialect::{self, Cell};
use records::{Record, Value, number};

use crate::cache::{Cache, Role};
use crate::header::Header;
use crate::rule::Rule;
use crate::workspace::Workspace;

pub struct Row<'a> {
    pub cache: &'a Cache,
    /// The row's line, counted from 0.
    pub index: usize,
    pub header: &'a Header,
    /// The text is empty if the line is not UTF-8.
    pub text: &'a str,
    pub cells: Vec<Cell<'a>>,
}

impl<'a> Row<'a> {
    pub fn new(cache: &'a Cache, index: usize) -> Self {
        let (header, text) = (cache.header_of(index), cache.text(index).unwrap_or_default());
        let has_tail = header.rules.last() == Some(&Rule::Tail);
        let most = if has_tail { header.names.len() } else { usize::MAX };
        let mut cells = dialect::split_line(text, header.delimiter, most);
        // `parse` has made sure that no comma in a number could be a thousands separator.
        if header.delimiter != b',' {
            for cell in &mut cells {
                if let Some(number) = dialect::with_decimal_point(&cell.value) {
                    cell.value = number.into();
                }
            }
        }
        Self { cache, index, header, text, cells }
    }

    /// The entries of `cache`, in order.
    pub fn all(cache: &'a Cache) -> impl Iterator<Item = Self> {
        cache.with_role(Role::Entry).map(|index| Self::new(cache, index))
    }

    pub fn at(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| &cell.value)
    }

    /// The cell of the column `name`, or nothing.
    pub fn get(&self, name: &str) -> &str {
        self.header.find(name).map_or("", |column| self.at(column))
    }

    /// The key, which is equal for entries that the consumer takes for one problem.
    pub fn key(&self) -> Vec<u8> {
        self.header.key_of(|column| self.at(column))
    }

    /// The key as people read it.
    pub fn title(&self) -> String {
        let columns = self.header.key.iter().filter_map(|part| part.column);
        let pairs = columns.map(|column| format!("{}={}", self.header.names[column], self.at(column)));
        cli::printable(&pairs.collect::<Vec<_>>().join(" "))
    }

    /// What the entry tells the consumer to run.
    pub fn algorithm(&self) -> String {
        let cells =
            self.header.algorithm.iter().map(|&column| self.at(column)).filter(|cell| !cell.is_empty());
        cells.collect::<Vec<_>>().join("/")
    }

    /// The time in the file's unit. Tuners write 0, -1 or `inf` for what they could not time.
    pub fn time(&self) -> Option<f64> {
        number::to_f64(self.at(self.header.time?)).filter(|&time| time > 0.0)
    }

    /// The workspace sizes that the entry holds for: all, except in TransformerEngine's cache.
    pub fn workspace(&self) -> Workspace {
        self.header.workspace_of(|column| self.at(column))
    }

    /// Why the cells cannot be matched with columns.
    pub fn shape_error(&self) -> Option<String> {
        let (found, wanted) = (self.cells.len(), self.header.required);
        let is_long = || {
            !self.header.consumer.ignores_extra_cells
                && self.cells.iter().skip(self.header.names.len()).any(|cell| !cell.value.is_empty())
        };
        match self.text {
            "" => Some("the row is not UTF-8".into()),
            _ if found < wanted || is_long() => {
                Some(format!("the row has {found} fields instead of {wanted}"))
            }
            _ => None,
        }
    }

    /// Refuses a row whose cells cannot be matched with columns.
    pub fn require_shape(&self) -> Result<(), String> {
        match self.shape_error() {
            Some(cause) => Err(cause),
            None => Ok(()),
        }
    }

    /// The first column whose value the consumer cannot use, and why.
    pub fn bad_value(&self) -> Option<(Rule, String)> {
        let is_bad = |(column, (cell, rule)): (usize, (&Cell<'_>, &Rule))| {
            !rule.allows(&cell.value) && (column < self.header.required || !cell.value.is_empty())
        };
        let column = self.cells.iter().zip(&self.header.rules).enumerate().position(is_bad)?;
        Some((self.header.rules[column], self.header.complaint(column, self.at(column))?))
    }

    /// Why the row has the wrong shape or a bad value.
    pub fn damage(&self) -> Option<String> {
        self.shape_error().or_else(|| Some(self.bad_value()?.1))
    }

    /// Whether the line is its values with commas between, and nothing else.
    pub fn is_plain(&self) -> bool {
        let length: usize = self.cells.iter().map(|cell| cell.value.len() + 1).sum();
        self.header.delimiter == b',' && self.text.len() + 1 == length + self.header.consumer.indent.len()
    }

    /// The values, for a new line.
    pub fn values(&self) -> Vec<String> {
        self.cells.iter().map(|cell| cell.value.clone().into_owned()).collect()
    }

    pub fn record(&self) -> Record {
        let mut record = Record::default();
        for (name, cell) in
            self.header.names.iter().zip(&self.cells).filter(|(_, cell)| !cell.value.is_empty())
        {
            record.set(name, Value::infer(name, &cell.value));
        }
        record
    }

    /// The line with `values` for its cells. Those that do not change keep their bytes.
    pub fn with_values(&self, values: &[String]) -> String {
        let (mut line, mut done) = (String::new(), 0);
        for (cell, value) in self.cells.iter().zip(values).filter(|(cell, value)| cell.value != **value) {
            line.extend([&self.text[done..cell.span.start], &self.header.spell(value)]);
            done = cell.span.end;
        }
        line += &self.text[done..];
        let used = values.iter().rposition(|value| !value.is_empty()).map_or(0, |last| last + 1);
        for value in values[..used].iter().skip(self.cells.len()) {
            line.push(self.header.delimiter.into());
            line += &self.header.spell(value);
        }
        line
    }

    pub fn place(&self) -> String {
        self.cache.place(self.index)
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> anyhow::Error {
        self.cache.error(self.index, cause)
    }
}
