//! A cache file: its bytes, and what each line is.

use std::fmt::Display;
use std::ops::Range;

use anyhow::{Result, anyhow, bail, ensure};

use crate::consumer::Consumer;
use crate::header::Header;
use crate::stamp::Stamp;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Blank,
    /// A comment, a title or other text.
    Text,
    Stamp,
    Header,
    Entry,
}

pub struct Line {
    start: u32,
    end: u32,
    pub role: Role,
    /// The header and the stamp that hold here.
    pub header: u16,
    pub stamp: u16,
}

pub struct Cache {
    pub name: String,
    bytes: Vec<u8>,
    /// The file was saved with a byte-order mark, which most consumers stumble over. `bytes` is without it.
    pub has_mark: bool,
    /// The file was not saved as UTF-16.
    pub was_utf8: bool,
    /// A file of nothing but blank lines has no consumer.
    pub consumer: Option<&'static Consumer>,
    pub lines: Vec<Line>,
    /// The distinct headers, in order.
    pub headers: Vec<Header>,
    /// There is at least one stamp, which may be empty. Files joined by `cat` have several.
    pub stamps: Vec<Stamp>,
}

impl Cache {
    pub const LINE_LIMIT: usize = 1 << 20;

    /// The lines of `bytes`, all of which count as blank until `parse` gives them their roles.
    pub fn of_lines(name: String, bytes: Vec<u8>, has_mark: bool, was_utf8: bool) -> Result<Self> {
        let mut cache = Self {
            name,
            bytes,
            has_mark,
            was_utf8,
            consumer: None,
            lines: Vec::new(),
            headers: Vec::new(),
            stamps: vec![Stamp::new()],
        };
        cache.split_lines()?;
        Ok(cache)
    }

    fn split_lines(&mut self) -> Result<()> {
        let mut start = 0;
        while start < self.bytes.len() {
            let end = memchr::memchr2(b'\n', b'\r', &self.bytes[start..])
                .map_or(self.bytes.len(), |length| start + length);
            ensure!(
                end - start <= Self::LINE_LIMIT,
                self.error(self.lines.len(), "the line is longer than the limit of 1 MiB")
            );
            self.lines.push(Line {
                start: start as u32,
                end: end as u32,
                role: Role::Blank,
                header: 0,
                stamp: 0,
            });
            start = end + if self.bytes[end..].starts_with(b"\r\n") { 2 } else { 1 };
        }
        Ok(())
    }

    /// A line without its end.
    pub fn content(&self, index: usize) -> &[u8] {
        &self.bytes[self.span(index)]
    }

    /// A line without its end, if it is UTF-8.
    pub fn text(&self, index: usize) -> Option<&str> {
        str::from_utf8(self.content(index)).ok()
    }

    /// The end of a line, which is empty for a last line that has none.
    pub fn line_end(&self, index: usize) -> &[u8] {
        &self.bytes[self.span(index).end
            ..self.lines.get(index + 1).map_or(self.bytes.len(), |next| next.start as usize)]
    }

    fn span(&self, index: usize) -> Range<usize> {
        self.lines[index].start as usize..self.lines[index].end as usize
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = usize> {
        (0..self.lines.len()).filter(move |&index| self.lines[index].role == role)
    }

    pub fn header_of(&self, index: usize) -> &Header {
        &self.headers[usize::from(self.lines[index].header)]
    }

    pub fn stamp_of(&self, index: usize) -> &Stamp {
        &self.stamps[usize::from(self.lines[index].stamp)]
    }

    /// The stamp that the consumer goes by.
    pub fn stamp(&self) -> &Stamp {
        let is_last = self.consumer.is_some_and(|consumer| consumer.checks_last_stamp);
        &self.stamps[if is_last { self.stamps.len() - 1 } else { 0 }]
    }

    pub fn consumer(&self) -> Result<&'static Consumer> {
        let Some(consumer) = self.consumer else { bail!("{}: the cache is empty", self.name) };
        Ok(consumer)
    }

    /// Where a line is, as `file:line`.
    pub fn place(&self, index: usize) -> String {
        format!("{}:{}", self.name, index + 1)
    }

    pub fn error(&self, index: usize, cause: impl Display) -> anyhow::Error {
        anyhow!("{}: {cause}", self.place(index))
    }
}
