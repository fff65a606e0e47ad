//! Splits CSV into rows of cells. It is fed line by line, so that errors name the true line.

use std::ops::Range;

use anyhow::{Result, bail};
use csv_core::ReadRecordResult;
use input::{Input, LINE_LIMIT, Line};

use crate::error::BadRecord;
use crate::limits::{FIELD_LIMIT, HEADER_LIMIT};

/// The trimmed cells of one line of CSV, or none if a quote in it never closes or it is over 4 MiB.
pub fn split_row(line: &[u8], delimiter: u8) -> Vec<String> {
    if line.len() > HEADER_LIMIT {
        return Vec::new();
    }
    let mut cells = Cells::new(delimiter);
    match cells.advance(&mut Input::buffered("", String::from_utf8_lossy(line).as_bytes())) {
        Ok(true) => cells.iter().flatten().map(|cell| cell.trim().to_owned()).collect(),
        _ => Vec::new(),
    }
}

pub struct Cells {
    /// The parser is built for the first row that needs it, since that takes as long as reading a small file.
    parser: Option<csv_core::Reader>,
    delimiter: u8,
    line: Line,
    /// The line on which the current row starts.
    start: u64,
    /// What the parser makes of a row.
    bytes: Vec<u8>,
    ends: Vec<usize>,
    text: String,
    /// Where each cell is in `text`; `None` for one that is not UTF-8.
    spans: Vec<Option<Range<usize>>>,
}

impl Cells {
    pub fn new(delimiter: u8) -> Self {
        Self {
            parser: None,
            delimiter,
            line: Line::default(),
            start: 0,
            bytes: Vec::new(),
            ends: Vec::new(),
            text: String::new(),
            spans: Vec::new(),
        }
    }

    /// Moves to the next row; false at the end.
    pub fn advance(&mut self, input: &mut Input<'_>) -> Result<bool> {
        let (mut written, mut count) = (0, 0);
        let mut is_open = false;
        self.text.clear();
        self.spans.clear();
        while input.read(&mut self.line)? {
            if !is_open {
                if self.line.content().is_empty() {
                    continue;
                }
                self.start = self.line.number;
                if self.split_plain() {
                    return Ok(true);
                }
            }
            if self.line.content().len() == self.line.raw.len() {
                self.line.raw.push(b'\n');
            }
            let needed = written + self.line.raw.len() + 1;
            if needed > LINE_LIMIT {
                bail!(input.error(
                    self.start,
                    format!("the row is longer than the limit of {} MiB", LINE_LIMIT >> 20)
                ));
            }
            self.bytes.resize(needed.max(self.bytes.len()), 0);
            self.ends.resize(FIELD_LIMIT, 0);
            let parser = self.parser.get_or_insert_with(|| new_parser(self.delimiter));
            let (result, _, bytes, cells) =
                parser.read_record(&self.line.raw, &mut self.bytes[written..], &mut self.ends[count..]);
            written += bytes;
            count += cells;
            match result {
                ReadRecordResult::Record => {
                    self.take_parsed(count);
                    return Ok(true);
                }
                ReadRecordResult::InputEmpty => is_open = true,
                _ => bail!(input.error(self.start, format!("more than the limit of {FIELD_LIMIT} columns"))),
            }
        }
        if is_open {
            return Err(BadRecord::at(input, self.start, "a quote opens in this row and never closes"));
        }
        Ok(false)
    }

    /// Splits a short line without quotes, as nearly all are. The parser gives the same cells, but more slowly.
    fn split_plain(&mut self) -> bool {
        let line = self.line.content();
        if line.len() >= FIELD_LIMIT || memchr::memchr(b'"', line).is_some() {
            return false;
        }
        let Ok(text) = str::from_utf8(line) else { return false };
        self.text.push_str(text);
        let mut start = 0;
        for end in memchr::memchr_iter(self.delimiter, line) {
            self.spans.push(Some(start..end));
            start = end + 1;
        }
        self.spans.push(Some(start..line.len()));
        true
    }

    fn take_parsed(&mut self, count: usize) {
        let mut start = 0;
        for &end in &self.ends[..count] {
            match str::from_utf8(&self.bytes[start..end]) {
                Ok(cell) => {
                    self.spans.push(Some(self.text.len()..self.text.len() + cell.len()));
                    self.text.push_str(cell);
                }
                Err(_) => self.spans.push(None),
            }
            start = end;
        }
    }

    pub fn line(&self) -> u64 {
        self.start
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }

    /// The current row; `None` stands for a cell that is not UTF-8.
    pub fn iter(&self) -> impl Iterator<Item = Option<&str>> {
        self.spans.iter().map(|span| self.text.get(span.clone()?))
    }
}

/// The csv crate's parser, for text that is already decoded.
pub fn new_parser(delimiter: u8) -> csv_core::Reader {
    let mut parser =
        csv_core::ReaderBuilder::new().delimiter(delimiter).terminator(csv_core::Terminator::CRLF).build();
    // The parser takes the first line that it sees for the start of a file, and may drop a character of it.
    parser.read_record(b"\n", &mut [0], &mut [0]);
    parser
}
