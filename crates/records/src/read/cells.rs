//! Splits CSV into rows of cells. It is fed line by line, so that errors name the true line.

use anyhow::{Result, bail};
use csv_core::ReadRecordResult;
use input::{Input, LINE_LIMIT, Line};

use super::{BadRecord, FIELD_LIMIT};

pub struct Cells {
    parser: csv_core::Reader,
    line: Line,
    /// The line on which the current row starts.
    start: u64,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    count: usize,
}

impl Cells {
    pub fn new(delimiter: u8) -> Self {
        Self {
            parser: csv_core::ReaderBuilder::new()
                .delimiter(delimiter)
                .terminator(csv_core::Terminator::CRLF)
                .build(),
            line: Line::default(),
            start: 0,
            bytes: Vec::new(),
            ends: vec![0; FIELD_LIMIT],
            count: 0,
        }
    }

    /// The trimmed cells of one line, or none if it is no whole row.
    pub fn of_line(line: &[u8], delimiter: u8) -> Vec<String> {
        let mut cells = Self::new(delimiter);
        match cells.advance(&mut Input::new("", String::from_utf8_lossy(line).as_bytes())) {
            Ok(true) => cells.iter().flatten().map(|cell| cell.trim().to_owned()).collect(),
            _ => Vec::new(),
        }
    }

    /// Moves to the next row; false at the end.
    pub fn advance(&mut self, input: &mut Input<'_>) -> Result<bool> {
        let mut written = 0;
        let mut is_open = false;
        self.count = 0;
        while input.read(&mut self.line)? {
            if !is_open {
                if self.line.content().is_empty() {
                    continue;
                }
                self.start = self.line.number;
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
            let (result, _, bytes, cells) = self.parser.read_record(
                &self.line.raw,
                &mut self.bytes[written..],
                &mut self.ends[self.count..],
            );
            written += bytes;
            self.count += cells;
            match result {
                ReadRecordResult::Record => return Ok(true),
                ReadRecordResult::InputEmpty => is_open = true,
                _ => bail!(input.error(self.start, format!("more than the limit of {FIELD_LIMIT} columns"))),
            }
        }
        if is_open {
            return Err(BadRecord::at(input, self.start, "a quote opens in this row and never closes"));
        }
        Ok(false)
    }

    pub fn line(&self) -> u64 {
        self.start
    }

    pub fn len(&self) -> usize {
        self.count
    }

    /// The current row; `None` stands for a cell that is not UTF-8.
    pub fn iter(&self) -> impl Iterator<Item = Option<&str>> {
        let ends = &self.ends[..self.count];
        [0].iter().chain(ends).zip(ends).map(|(&start, &end)| str::from_utf8(&self.bytes[start..end]).ok())
    }
}
