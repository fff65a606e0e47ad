//! The first rows of an input, which are read to see how it is written and then put back.

use anyhow::Result;
use input::{Input, Line};

use crate::dialect::cells::split_row;
use crate::dialect::{self, DELIMITERS};
use crate::limits::HEADER_LIMIT;

/// A row that is neither blank nor a comment. It has several lines if a quoted cell holds a line break.
pub struct Row {
    /// The number of its first line.
    pub line: u64,
    /// Its lines, without the last line end.
    pub text: Vec<u8>,
}

impl Row {
    /// The trimmed cells, or none if the row is too long for a header or has an open quote.
    pub fn cells(&self, delimiter: u8) -> Vec<String> {
        split_row(&self.text, delimiter)
    }

    pub fn is_too_long_for_header(&self) -> bool {
        self.text.len() > HEADER_LIMIT
    }
}

#[derive(Default)]
pub struct Head {
    pub rows: Vec<Row>,
    /// Every line from the first row on.
    lines: Vec<Line>,
}

impl Head {
    /// Reads one more row; false at the end of the input.
    pub fn read_row(&mut self, input: &mut Input<'_>) -> Result<bool> {
        let mut line = Line::default();
        while input.read(&mut line)? {
            let content = line.content().trim_ascii();
            if line.is_blank_or_comment() || dialect::is_blank(content) || content.starts_with(b"sep=") {
                if !self.rows.is_empty() {
                    self.lines.push(std::mem::take(&mut line));
                }
                continue;
            }
            let number = line.number;
            let lines = lines_of_row(line, input)?;
            let mut text: Vec<u8> = lines.iter().map(|line| line.raw.as_slice()).collect::<Vec<_>>().concat();
            while text.pop_if(|byte| matches!(byte, b'\r' | b'\n')).is_some() {}
            self.rows.push(Row { line: number, text });
            self.lines.extend(lines);
            return Ok(true);
        }
        Ok(false)
    }

    /// Puts back the lines from the row at `start` on.
    pub fn put_back(self, start: usize, input: &mut Input<'_>) {
        let first = self.rows.get(start).map_or(0, |row| row.line);
        input.unread(self.lines.into_iter().filter(|line| line.number >= first));
    }
}

/// `first` and the lines that its quoted cell runs on to. If the quote does not close within the size of a
/// header, `first` stands alone.
fn lines_of_row(first: Line, input: &mut Input<'_>) -> Result<Vec<Line>> {
    let has_odd_quotes = |line: &Line| memchr::memchr_iter(b'"', &line.raw).count() % 2 == 1;
    let mut is_open = has_odd_quotes(&first)
        && !first.raw.trim_ascii_start().starts_with(b"{")
        && DELIMITERS.into_iter().any(|delimiter| split_row(first.content(), delimiter).is_empty());
    let (mut size, mut lines, mut line) = (first.raw.len(), vec![first], Line::default());
    while is_open && size <= HEADER_LIMIT && input.read(&mut line)? {
        is_open = !has_odd_quotes(&line);
        size += line.raw.len();
        lines.push(std::mem::take(&mut line));
    }
    if is_open {
        input.unread(lines.drain(1..));
    }
    Ok(lines)
}
