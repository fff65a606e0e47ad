//! A cache file: its bytes, and what each line is.

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::Range;

use anyhow::{Result, anyhow, bail, ensure};
use indexmap::IndexMap;
use input::Input;

use crate::formats::{self, Format, Header};
use crate::row::{self, Row};

pub const BOM: &[u8] = b"\xef\xbb\xbf";
/// How many lines may stand above the first that shows the format.
const TITLE_LIMIT: usize = 1000;

/// The versions that entries hold for, by name.
pub type Stamp = IndexMap<String, String>;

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
    /// The file starts with a byte-order mark, of UTF-8 or of the UTF-16 that `bytes` was decoded from.
    pub has_mark: bool,
    /// `None` for a file of nothing but blank lines.
    pub format: Option<&'static dyn Format>,
    pub lines: Vec<Line>,
    /// The distinct ones.
    pub headers: Vec<Header>,
    /// Files joined by `cat` have several.
    pub stamps: Vec<Stamp>,
}

impl Cache {
    pub const LINE_LIMIT: usize = 1 << 20;

    pub fn parse(name: String, mut bytes: Vec<u8>) -> Result<Self> {
        if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
            let (utf16, mut line) = (std::mem::replace(&mut bytes, BOM.into()), input::Line::default());
            let mut input = Input::new(&name, utf16.as_slice());
            while input.read(&mut line)? {
                bytes.extend(&line.raw);
            }
        }
        let has_mark = bytes.starts_with(BOM);
        let mut cache = Self {
            name,
            bytes,
            has_mark,
            format: None,
            lines: Vec::new(),
            headers: Vec::new(),
            stamps: vec![Stamp::new()],
        };
        cache.split_lines()?;
        let mut filled = (0..cache.lines.len()).filter(|&index| !is_blank(cache.content(index))).peekable();
        let Some(&first) = filled.peek() else { return Ok(cache) };
        let format = filled.take(TITLE_LIMIT).find_map(|index| formats::detect(cache.text(index)?));
        let cause = "not a TransformerEngine, TunableOp, hipBLASLt override or AITER cache";
        cache.assign_roles(format.ok_or_else(|| cache.error(first, cause))?)?;
        Ok(cache)
    }

    fn split_lines(&mut self) -> Result<()> {
        let mut start = if self.has_mark { BOM.len() } else { 0 };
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

    fn assign_roles(&mut self, format: &'static dyn Format) -> Result<()> {
        self.format = Some(format);
        let (mut header, mut headers, mut last_header) = (None, Vec::new(), usize::MAX);
        let mut is_in_stamp = false;
        for index in 0..self.lines.len() {
            let lossy =
                self.text(index).map_or_else(|| String::from_utf8_lossy(self.content(index)), Cow::from);
            let text = lossy.as_ref();
            let mut stamp = None;
            let role = if is_blank(text.as_bytes()) {
                Role::Blank
            } else if text.trim_start_matches([' ', '\t', '"']).starts_with('#') {
                Role::Text
            } else if let Some(pair) = format.stamp_in(text) {
                stamp = Some(pair);
                Role::Stamp
            } else if last_header < index && self.content(last_header) == text.as_bytes() {
                Role::Header
            } else if format.is_header(text) {
                header = Some(intern(
                    &mut headers,
                    Header::parse(format, text).map_err(|cause| self.error(index, cause))?,
                ));
                last_header = index;
                Role::Header
            } else {
                if header.is_none()
                    && let Some(implied) = format.implied_header(text)
                {
                    header = Some(intern(&mut headers, implied));
                }
                let is_row =
                    header.is_some_and(|header: usize| format.is_entry(text, headers[header].delimiter));
                if is_row { Role::Entry } else { Role::Text }
            };
            if let Some((name, value)) = stamp {
                if !is_in_stamp
                    && self.stamps.last().is_some_and(|last| !last.is_empty())
                    && self.run_repeats_a_name(index)
                {
                    self.stamps.push(Stamp::new());
                }
                self.stamps.last_mut().map(|last| last.insert(name, value));
            }
            is_in_stamp = role == Role::Stamp || (is_in_stamp && role == Role::Blank);
            ensure!(
                headers.len().max(self.stamps.len()) <= 4096,
                self.error(index, "more than the limit of 4096 headers or stamps")
            );
            let line = &mut self.lines[index];
            (line.role, line.header, line.stamp) =
                (role, header.unwrap_or(0) as u16, self.stamps.len() as u16 - 1);
        }
        self.headers = headers;
        Ok(())
    }

    /// Whether the stamp lines from `first` on are another file's, rather than more of this one's.
    fn run_repeats_a_name(&self, first: usize) -> bool {
        let mut run = (first..self.lines.len()).map_while(|index| self.format?.stamp_in(self.text(index)?));
        run.any(|(name, _)| self.stamps.last().is_some_and(|last| last.contains_key(&name)))
    }

    /// A line without its end.
    pub fn content(&self, index: usize) -> &[u8] {
        &self.bytes[self.span(index)]
    }

    /// The same if it is UTF-8.
    pub fn text(&self, index: usize) -> Option<&str> {
        str::from_utf8(self.content(index)).ok()
    }

    /// Empty for a last line that has none.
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

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.with_role(Role::Entry).map(|index| self.row(index))
    }

    pub fn row(&self, index: usize) -> Row<'_> {
        Row::new(self, index)
    }

    pub fn header_of(&self, index: usize) -> &Header {
        &self.headers[usize::from(self.lines[index].header)]
    }

    pub fn stamp_of(&self, index: usize) -> &Stamp {
        &self.stamps[usize::from(self.lines[index].stamp)]
    }

    /// The stamp that the consumer goes by.
    pub fn stamp(&self) -> &Stamp {
        let is_last = self.format.is_some_and(|format| format.last_stamp_counts());
        &self.stamps[if is_last { self.stamps.len() - 1 } else { 0 }]
    }

    pub fn format(&self) -> Result<&'static dyn Format> {
        let Some(format) = self.format else { bail!("{}: the cache is empty", self.name) };
        Ok(format)
    }

    /// `file:line`
    pub fn place(&self, index: usize) -> String {
        format!("{}:{}", self.name, index + 1)
    }

    pub fn error(&self, index: usize, cause: impl Display) -> anyhow::Error {
        anyhow!("{}: {cause}", self.place(index))
    }
}

/// A spreadsheet saves a blank row as its delimiters.
fn is_blank(line: &[u8]) -> bool {
    line.iter().all(|byte| byte.is_ascii_whitespace() || row::DELIMITERS.contains(byte))
}

fn intern(headers: &mut Vec<Header>, header: Header) -> usize {
    headers
        .iter()
        .position(|known| known.names == header.names && known.delimiter == header.delimiter)
        .unwrap_or_else(|| {
            headers.push(header);
            headers.len() - 1
        })
}

/// `A=1; B=2`
pub fn describe(stamp: &Stamp) -> String {
    stamp.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join("; ")
}

/// The inverse of [`describe`].
pub fn parse_stamp(text: &str) -> Stamp {
    text.split("; ")
        .filter_map(|pair| pair.split_once('='))
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}

/// `PT_VERSION is 2.3.0 and 2.4.0`, for each name on which they disagree.
pub fn contrast(a: &Stamp, b: &Stamp) -> String {
    let names = a
        .keys()
        .chain(b.keys().filter(|name| !a.contains_key(*name)))
        .filter(|name| a.get(*name) != b.get(*name));
    let value =
        |stamp: &Stamp, name: &str| cli::excerpt(stamp.get(name).map_or("absent", String::as_str), 100);
    names
        .map(|name| format!("{name} is {} and {}", value(a, name), value(b, name)))
        .collect::<Vec<_>>()
        .join("; ")
}
