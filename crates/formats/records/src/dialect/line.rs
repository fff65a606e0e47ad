//! Splits one line into cells that know where they stand, so that one of them can be replaced.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;

use csv_core::ReadFieldResult;

use super::cells::new_parser;

thread_local! {
    /// A parser for each delimiter. Building one takes as long as splitting hundreds of lines.
    static PARSERS: RefCell<BTreeMap<u8, csv_core::Reader>> = RefCell::default();
}

/// One cell of a line.
pub struct Cell<'a> {
    /// Where the cell stands in its line, with its quotes but without the spaces around it.
    pub span: Range<usize>,
    /// What the cell holds. If its quote is not closed at its end, this is the text as it stands.
    pub value: Cow<'a, str>,
}

/// The trimmed cells of `line`. There are at most `most`, of which the last takes the rest of the line.
pub fn split_line(line: &str, delimiter: u8, most: usize) -> Vec<Cell<'_>> {
    let bytes = line.as_bytes();
    let mut cells = Vec::with_capacity(24);
    if is_bare(bytes) {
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
    let mut start = line.len() - input::without_mark(line).len();
    let mut buffer = Vec::new();
    loop {
        while bytes.get(start).is_some_and(|&byte| byte == b' ' || (byte == b'\t' && delimiter != b'\t')) {
            start += 1;
        }
        let rest = &line[start..];
        let (mut length, mut unquoted) = if rest.starts_with('"') {
            let (length, unquoted) = parse_quoted(rest, delimiter, &mut buffer);
            (length, Some(unquoted))
        } else {
            (memchr::memchr(delimiter, rest.as_bytes()).unwrap_or(rest.len()), None)
        };
        if cells.len() + 1 == most && length < rest.len() {
            (length, unquoted) = (rest.len(), None);
        }
        let text = rest[..length].trim_ascii_end();
        let value = match unquoted {
            Some(unquoted) if text[1..].ends_with('"') => Cow::Owned(unquoted),
            _ => Cow::Borrowed(text),
        };
        cells.push(Cell { span: start..start + text.len(), value });
        if length == rest.len() {
            return cells;
        }
        start += length + 1;
    }
}

/// Whether the line is ASCII without spaces, tabs and quotes, as nearly every line is.
fn is_bare(line: &[u8]) -> bool {
    // Without an early exit, the compiler tests many bytes at once.
    let mut has_other = false;
    for &byte in line {
        has_other |= !(b'#'..=0x7f).contains(&byte);
    }
    !has_other
}

/// The length and the trimmed content of the quoted cell with which `text` starts.
fn parse_quoted(text: &str, delimiter: u8, buffer: &mut Vec<u8>) -> (usize, String) {
    buffer.resize(buffer.len().max(text.len()), 0);
    let (result, read, written) = PARSERS.with_borrow_mut(|parsers| {
        let parser = parsers.entry(delimiter).or_insert_with(|| new_parser(delimiter));
        parser.reset();
        parser.read_field(text.as_bytes(), buffer)
    });
    let ends_in_delimiter = matches!(result, ReadFieldResult::Field { .. });
    (read - usize::from(ends_in_delimiter), String::from_utf8_lossy(&buffer[..written]).trim().to_owned())
}
