//! Splits CSV into rows of cells. It is fed line by line, so that errors name the true line.

use std::ops::Range;

use anyhow::{Result, bail};
use csv_core::ReadRecordResult;
use input::{Input, LINE_LIMIT, Line};

use super::{BadRecord, FIELD_LIMIT, HEADER_LIMIT};

const MARK: &[u8] = "\u{feff}".as_bytes();

pub struct Cells {
    /// Made for the first row that needs it, since that takes as long as reading a small file.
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

    /// The trimmed cells of one line, or none if it is no whole row or is too long for a header.
    pub fn of_line(line: &[u8], delimiter: u8) -> Vec<String> {
        if line.len() > HEADER_LIMIT {
            return Vec::new();
        }
        let mut cells = Self::new(delimiter);
        match cells.advance(&mut Input::new("", String::from_utf8_lossy(line).as_bytes())) {
            Ok(true) => cells.iter().flatten().map(|cell| cell.trim().to_owned()).collect(),
            _ => Vec::new(),
        }
    }

    /// Moves to the next row; false at the end.
    pub fn advance(&mut self, input: &mut Input<'_>) -> Result<bool> {
        let (mut written, mut count) = (0, 0);
        let (mut is_open, is_first) = (false, self.start == 0);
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
            let parser = self.parser.get_or_insert_with(|| parser(self.delimiter, is_first));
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

    /// Splits a short line without quotes, as nearly all are, several times faster than the parser would.
    fn split_plain(&mut self) -> bool {
        let line = self.line.content();
        let is_plain =
            line.len() < FIELD_LIMIT && !line.starts_with(MARK) && memchr::memchr(b'"', line).is_none();
        let Some(text) = is_plain.then(|| str::from_utf8(line).ok()).flatten() else { return false };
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
        let ends = &self.ends[..count];
        for (&start, &end) in [0].iter().chain(ends).zip(ends) {
            self.spans.push(str::from_utf8(&self.bytes[start..end]).ok().map(|cell| {
                self.text.push_str(cell);
                self.text.len() - cell.len()..self.text.len()
            }));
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

fn parser(delimiter: u8, is_at_first_row: bool) -> csv_core::Reader {
    let mut parser =
        csv_core::ReaderBuilder::new().delimiter(delimiter).terminator(csv_core::Terminator::CRLF).build();
    if !is_at_first_row {
        // It drops a byte-order mark from the first line that it sees.
        parser.read_record(b"\n", &mut [0], &mut [0]);
    }
    parser
}
