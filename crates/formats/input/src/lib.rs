//! Files and standard input as numbered lines.
//!
//! This is the one place that knows how people's editors save text: LF, CRLF or CR line ends, no final
//! newline, UTF-8 or UTF-16 with a byte-order mark, and gzip. [`possible_file_names`] finds the
//! files that a line of a command list or a script may name.

mod layers;
mod magic;
mod names;
mod packed;

use std::collections::VecDeque;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;

pub use layers::Attempt;
use layers::Layers;
pub use magic::has_magic;
pub use names::possible_file_names;
pub use packed::unpack;

/// The longest line of a result file or log. A record carries a whole log in one line.
pub const LINE_LIMIT: usize = 128 << 20;
/// The longest line of a command list.
pub const COMMAND_LIMIT: usize = 1 << 20;

/// The byte-order mark, for a program that writes a file back as it was saved.
pub const MARK: &str = "\u{feff}";

const BUFFER_SIZE: usize = 1 << 16;
/// Many short texts are read from memory one after another, and each pays for clearing its buffer.
const SMALL_BUFFER_SIZE: usize = 1 << 13;

/// The text of `source` as UTF-8 without a byte-order mark. Bytes that are not UTF-8 are passed on as they are.
pub fn decode(source: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

/// `line` without the mark that it starts with if it was the first of a file that `cat` joined to another.
pub fn without_mark(line: &str) -> &str {
    line.trim_start_matches(MARK)
}

/// A source file as a C compiler takes it: without the mark, but otherwise not decoded.
pub fn source_without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(MARK.as_bytes()).unwrap_or(bytes)
}

/// One line and where it stood.
#[derive(Clone, Debug, Default)]
pub struct Line {
    /// The line's number, counted from 1.
    pub number: u64,
    /// The line with its line end.
    pub raw: Vec<u8>,
}

impl Line {
    /// The line without its line end.
    pub fn content(&self) -> &[u8] {
        let rest = self.raw.strip_suffix(b"\n").unwrap_or(&self.raw);
        rest.strip_suffix(b"\r").unwrap_or(rest)
    }

    /// Whether the line is empty, white space or a `#` comment.
    pub fn is_blank_or_comment(&self) -> bool {
        matches!(self.raw.trim_ascii_start().first(), None | Some(b'#'))
    }
}

/// Whole lines that end in LF or CRLF.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    /// The length of the lines in bytes.
    pub bytes: usize,
    /// The number of lines.
    pub lines: u64,
}

impl Span {
    /// The whole lines at the start of `text`.
    pub fn of(text: &[u8]) -> Self {
        let bytes = memchr::memrchr(b'\n', text).map_or(0, |end| end + 1);
        Self { bytes, lines: memchr::memchr_iter(b'\n', &text[..bytes]).count() as u64 }
    }
}

/// A named source of lines.
pub struct Input<'a> {
    name: String,
    reader: Layers<'a>,
    limit: usize,
    lines_read: u64,
    returned: VecDeque<Line>,
}

impl Input<'static> {
    /// Opens `path`, where `-` is standard input.
    pub fn open(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::stdin());
        }
        let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self::new(path.display().to_string(), file))
    }

    /// Standard input.
    pub fn stdin() -> Self {
        Self::new("<stdin>", io::stdin())
    }
}

impl<'a> Input<'a> {
    /// Reads from `source`, which messages call `name`.
    pub fn new(name: impl Into<String>, source: impl Read + Send + 'a) -> Self {
        Self::with_buffer_size(name, unpack(source), BUFFER_SIZE)
    }

    /// Like [`Input::new`], for a source that is cheap to read, such as bytes in memory.
    pub fn buffered(name: impl Into<String>, source: impl BufRead + Send + 'a) -> Self {
        Self::with_buffer_size(name, source, SMALL_BUFFER_SIZE)
    }

    fn with_buffer_size(name: impl Into<String>, source: impl Read + Send + 'a, size: usize) -> Self {
        let reader = Layers::new(BufReader::with_capacity(size, decode(source)));
        Self { name: name.into(), reader, limit: LINE_LIMIT, lines_read: 0, returned: VecDeque::new() }
    }

    /// Refuses lines longer than `limit` bytes.
    pub fn with_limit(self, limit: usize) -> Self {
        Self { limit, ..self }
    }

    /// What messages call this input.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// An error of the form `name:line: cause`.
    pub fn error(&self, line: u64, cause: impl Display) -> anyhow::Error {
        anyhow!("{}:{line}: {cause}", self.name)
    }

    /// Reads the next line into `line`; false at the end.
    pub fn read(&mut self, line: &mut Line) -> Result<bool> {
        if let Some(returned) = self.returned.pop_front() {
            *line = returned;
            return Ok(true);
        }
        line.number = self.lines_read + 1;
        line.raw.clear();
        self.fill(&mut line.raw).with_context(|| format!("cannot read {}", self.name))?;
        if line.content().len() > self.limit {
            bail!(self.error(
                line.number,
                format!("the line is longer than the limit of {} MiB", self.limit >> 20)
            ));
        }
        self.lines_read += 1;
        Ok(!line.raw.is_empty())
    }

    /// The bytes that come next, as far as they are at hand. They may end within a line.
    pub fn peek(&mut self) -> &[u8] {
        if self.lines_read == 0 || !self.returned.is_empty() {
            return &[];
        }
        // An error is dropped here, since the next `read` meets it again.
        self.reader.fill_buf().unwrap_or_default()
    }

    /// Hands the bytes that come next to `parse`, if `could_start` holds for the first of them that are at hand.
    /// `parse` returns its result, and whether what it read is to be read again.
    pub fn attempt<T>(
        &mut self,
        could_start: impl Fn(&[u8]) -> bool,
        parse: impl FnOnce(&mut Attempt<'_, 'a>) -> (T, bool),
    ) -> Result<Option<T>> {
        while let Some(line) = self.returned.pop_back() {
            self.lines_read = line.number - 1;
            self.reader.put_back(io::Cursor::new(line.raw));
        }
        let context = || format!("cannot read {}", self.name);
        if !could_start(self.reader.fill_buf().with_context(context)?) {
            return Ok(None);
        }
        let mut attempt = Attempt::new(&mut self.reader);
        let (result, undoes) = parse(&mut attempt);
        self.lines_read += attempt.finish(undoes).with_context(context)?;
        Ok(Some(result))
    }

    /// The number of the line that is read next.
    pub fn next_line_number(&self) -> u64 {
        self.returned.front().map_or(self.lines_read + 1, |line| line.number)
    }

    /// Passes over lines that [`Input::peek`] gave.
    pub fn skip(&mut self, span: Span) {
        self.lines_read += span.lines;
        self.reader.consume(span.bytes);
    }

    /// Puts back lines that were read to see what kind of input this is.
    pub fn unread(&mut self, lines: impl DoubleEndedIterator<Item = Line>) {
        for line in lines.rev() {
            self.returned.push_front(line);
        }
    }

    fn fill(&mut self, raw: &mut Vec<u8>) -> io::Result<()> {
        while raw.len() <= self.limit {
            let available = self.reader.fill_buf()?;
            let end = memchr::memchr2(b'\n', b'\r', available);
            let taken = end.map_or(available.len(), |end| end + 1);
            raw.extend_from_slice(&available[..taken]);
            self.reader.consume(taken);
            if raw.ends_with(b"\r") && self.reader.fill_buf()?.starts_with(b"\n") {
                raw.push(b'\n');
                self.reader.consume(1);
            }
            if end.is_some() || taken == 0 {
                break;
            }
        }
        Ok(())
    }
}

/// The files named on a command line, or standard input when there are none.
pub fn or_stdin(files: &[PathBuf]) -> Vec<&Path> {
    if files.is_empty() { vec![Path::new("-")] } else { files.iter().map(PathBuf::as_path).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Hands out one byte at a time, as a slow pipe would.
    struct Trickle<'a>(&'a [u8]);

    impl Read for Trickle<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.0.read(&mut buffer[..1])
        }
    }

    fn lines(mut input: Input<'_>) -> Result<Vec<String>> {
        let (mut line, mut all) = (Line::default(), Vec::new());
        while input.read(&mut line)? {
            all.push(format!("{}:{}", line.number, String::from_utf8_lossy(line.content())));
        }
        Ok(all)
    }

    #[test]
    fn every_way_of_saving_gives_the_same_lines() {
        let utf16: Vec<u8> = "\u{feff}a\r\n\r\nµ\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let texts = ["a\n\nµ\n", "a\r\n\r\nµ", "a\r\rµ\r", "\u{feff}a\n\nµ"].map(str::as_bytes);
        for bytes in texts.into_iter().chain([utf16.as_slice()]) {
            assert_eq!(lines(Input::new("x", bytes)).unwrap(), ["1:a", "2:", "3:µ"]);
            assert_eq!(lines(Input::new("x", Trickle(bytes))).unwrap(), ["1:a", "2:", "3:µ"]);
        }
    }

    #[test]
    fn an_endless_line_is_refused() {
        let error = lines(Input::new("x", b"ok\n".chain(io::repeat(b'a'))).with_limit(1 << 20)).unwrap_err();
        assert_eq!(error.to_string(), "x:2: the line is longer than the limit of 1 MiB");
    }
}
