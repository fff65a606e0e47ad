//! One entry, as cells that know their place in the line.

use std::borrow::Cow;
use std::ops::Range;

use records::{Record, Value, number};

use crate::cache::Cache;
use crate::formats::{Header, Rule, Workspace};

pub const DELIMITERS: [u8; 3] = [b',', b';', b'\t'];

pub struct Cell<'a> {
    /// Without the spaces around it, but with its quotes.
    pub span: Range<usize>,
    pub value: Cow<'a, str>,
}

/// The delimiter that `line` has most of.
pub fn delimiter_of(line: &str) -> u8 {
    let count = |delimiter: &u8| line.trim().bytes().take(400).filter(|byte| byte == delimiter).count();
    DELIMITERS.into_iter().rev().max_by_key(count).unwrap_or(b',')
}

/// The cells of `line`; the last of `most` takes the rest. The csv crate cannot say where a cell stood.
pub fn split(line: &str, delimiter: u8, most: usize) -> Vec<Cell<'_>> {
    let bytes = line.as_bytes();
    let mut cells = Vec::with_capacity(24);
    // Nearly every line is without spaces, quotes and marks. Without an early exit, the test is vectorised.
    if !bytes.iter().fold(false, |found, &byte| found | (byte as i8 <= b'"' as i8)) {
        let mut start = 0;
        for (end, &byte) in bytes.iter().enumerate() {
            if byte == delimiter && cells.len() + 1 != most {
                cells.push(Cell { span: start..end, value: line[start..end].into() });
                start = end + 1;
            }
        }
        cells.push(Cell { span: start..line.len(), value: line[start..].into() });
        return cells;
    }
    // Files joined by `cat` bring their byte-order marks along.
    let mut start = if line.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
    loop {
        while bytes.get(start).is_some_and(|&byte| byte == b' ' || (byte == b'\t' && delimiter != b'\t')) {
            start += 1;
        }
        let (mut next, mut is_quoted) = (start, false);
        let may_quote = bytes.get(start) == Some(&b'"');
        while next < bytes.len() && (is_quoted || bytes[next] != delimiter || cells.len() + 1 == most) {
            is_quoted ^= may_quote && bytes[next] == b'"';
            next += 1;
        }
        let text = line[start..next].trim_ascii_end();
        let inner = may_quote.then(|| text[1..].strip_suffix('"')).flatten();
        let value = inner.map_or(Cow::Borrowed(text), |inner| inner.trim().replace("\"\"", "\"").into());
        cells.push(Cell { span: start..start + text.len(), value });
        if next == bytes.len() {
            return cells;
        }
        start = next + 1;
    }
}

pub struct Row<'a> {
    pub cache: &'a Cache,
    /// Its line, from 0.
    pub index: usize,
    pub header: &'a Header,
    /// Empty if the line is not UTF-8.
    pub text: &'a str,
    pub cells: Vec<Cell<'a>>,
}

impl<'a> Row<'a> {
    pub fn new(cache: &'a Cache, index: usize) -> Self {
        let (header, text) = (cache.header_of(index), cache.text(index).unwrap_or_default());
        let has_tail = header.rules.last() == Some(&Rule::Tail);
        let mut cells = split(text, header.delimiter, if has_tail { header.names.len() } else { usize::MAX });
        // A spreadsheet that separates by `;` writes decimal commas.
        if header.delimiter != b',' {
            for cell in
                cells.iter_mut().filter(|cell| number::to_f64(&cell.value.replace(',', ".")).is_some())
            {
                cell.value = cell.value.replace(',', ".").into();
            }
        }
        Self { cache, index, header, text, cells }
    }

    pub fn at(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| &cell.value)
    }

    /// The cell of the column `name`, or nothing.
    pub fn get(&self, name: &str) -> &str {
        self.header.find(name).map_or("", |column| self.at(column))
    }

    /// Equal for entries that the consumer takes for one problem.
    pub fn key(&self) -> Vec<u8> {
        self.header.key_of(|column| self.at(column))
    }

    /// The key for people.
    pub fn title(&self) -> String {
        let columns = self.header.key.iter().filter_map(|part| part.column);
        let pairs = columns.map(|column| format!("{}={}", self.header.names[column], self.at(column)));
        cli::printable(&pairs.collect::<Vec<_>>().join(" "))
    }

    /// What it tells the consumer to run.
    pub fn algorithm(&self) -> String {
        let cells =
            self.header.algorithm.iter().map(|&column| self.at(column)).filter(|cell| !cell.is_empty());
        cells.collect::<Vec<_>>().join("/")
    }

    /// In the file's unit. Tuners write 0, -1 or `inf` for what they could not time.
    pub fn time(&self) -> Option<f64> {
        number::to_f64(self.at(self.header.time?)).filter(|&time| time > 0.0)
    }

    /// The workspace sizes that it holds for: all, except in TransformerEngine's cache.
    pub fn workspace(&self) -> Workspace {
        self.header.workspace_of(|column| self.at(column))
    }

    /// Why its cells cannot be matched with columns.
    pub fn tear(&self) -> Option<String> {
        let (found, wanted) = (self.cells.len(), self.header.required);
        let is_long = || {
            !self.header.format.ignores_extra_cells()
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

    /// The first column whose value the consumer cannot use, and why.
    pub fn bad_value(&self) -> Option<(Rule, String)> {
        let is_bad = |(column, (cell, rule)): (usize, (&Cell<'_>, &Rule))| {
            !rule.allows(&cell.value) && (column < self.header.required || !cell.value.is_empty())
        };
        let column = self.cells.iter().zip(&self.header.rules).enumerate().position(is_bad)?;
        Some((self.header.rules[column], self.header.complaint(column, self.at(column))?))
    }

    pub fn damage(&self) -> Option<String> {
        self.tear().or_else(|| Some(self.bad_value()?.1))
    }

    /// Whether the line is its values with commas between, and nothing else.
    pub fn is_plain(&self) -> bool {
        let length: usize = self.cells.iter().map(|cell| cell.value.len() + 1).sum();
        self.header.delimiter == b',' && self.text.len() + 1 == length + self.header.format.indent().len()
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
