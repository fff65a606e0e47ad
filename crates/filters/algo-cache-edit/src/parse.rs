//! Makes a cache of a file: finds its format, and what each line is.

use std::borrow::Cow;
use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use records::dialect::{self, DecimalMarks};

use crate::cache::{Cache, Role};
use crate::format::Format;
use crate::formats;
use crate::header::Header;
use crate::row::Row;
use crate::rule::Rule;
use crate::stamp::Stamp;

/// The size of the largest cache, since it is held in memory.
const SIZE_LIMIT: u64 = 2 << 30;
/// How many lines may stand above the first that shows the format.
const TITLE_LIMIT: usize = 1000;
/// How many distinct headers, and how many stamps, a file may have.
const SECTION_LIMIT: usize = 4096;

/// The cache that `bytes` hold.
pub fn bytes(name: &str, bytes: &[u8]) -> Result<Cache> {
    stream(name, bytes, bytes.len() as u64)
}

/// The cache that `source` holds. `size` is its length, or 0 if that is not known.
pub fn stream(name: &str, mut source: impl Read, size: u64) -> Result<Cache> {
    let too_large = || format!("{name}: larger than the limit of {} GiB", SIZE_LIMIT >> 30);
    let unreadable = || format!("cannot read {name}");
    ensure!(size <= SIZE_LIMIT, too_large());
    let mut start = Vec::new();
    source.by_ref().take(Cache::LINE_LIMIT as u64 + 1).read_to_end(&mut start).with_context(unreadable)?;
    // What has no line end near its start is no cache, and may be endless.
    let has_lines = start.contains(&b'\n') || start.contains(&b'\r');
    let rest = source.take(if has_lines { SIZE_LIMIT } else { 0 });
    let mut text = Vec::with_capacity(if has_lines { size as usize + 1 } else { 0 });
    input::decode(start.as_slice().chain(rest)).read_to_end(&mut text).with_context(unreadable)?;
    ensure!(text.len() as u64 <= SIZE_LIMIT, too_large());
    // Decoding changes nothing in a file that has no byte-order mark.
    let has_mark = !text.starts_with(&start);

    let was_utf8 = !has_mark || start.starts_with("\u{feff}".as_bytes());
    let mut cache = Cache::of_lines(name.to_owned(), text, has_mark, was_utf8)?;
    if let Some(format) = detect_format(&cache)? {
        cache.consumer = Some(format.consumer());
        assign_roles(&mut cache, format)?;
        check_decimal_marks(&cache)?;
    }
    Ok(cache)
}

/// The format of the file, or `None` if all of its lines are blank.
fn detect_format(cache: &Cache) -> Result<Option<&'static dyn Format>> {
    let mut filled =
        (0..cache.lines.len()).filter(|&index| !dialect::is_blank(cache.content(index))).peekable();
    let Some(&first) = filled.peek() else { return Ok(None) };
    match filled.take(TITLE_LIMIT).find_map(|index| formats::detect(cache.text(index)?)) {
        Some(format) => Ok(Some(format)),
        None => bail!(cache.error(first, format!("not a {} cache", formats::names()))),
    }
}

fn assign_roles(cache: &mut Cache, format: &dyn Format) -> Result<()> {
    let mut headers = Vec::new();
    // The header in force, as a position in `headers`, and the line on which it was last parsed.
    let (mut header, mut header_line) = (None, None);
    let mut is_in_stamp = false;
    for index in 0..cache.lines.len() {
        let lossy =
            cache.text(index).map_or_else(|| String::from_utf8_lossy(cache.content(index)), Cow::from);
        let text = input::without_mark(&lossy);
        let role = if dialect::is_blank(text.as_bytes()) {
            Role::Blank
        } else if text.trim_start_matches([' ', '\t', '"']).starts_with('#') {
            Role::Text
        } else if let Some((name, value)) = format.stamp_in(text) {
            if !is_in_stamp && starts_another_stamp(cache, format, index) {
                cache.stamps.push(Stamp::new());
            }
            let last = cache.stamps.len() - 1;
            cache.stamps[last].insert(name, value);
            Role::Stamp
        } else if header_line.is_some_and(|line| cache.content(line) == text.as_bytes()) {
            Role::Header
        } else if format.is_header(text) {
            let parsed = format.parse_header(text).map_err(|cause| cache.error(index, cause))?;
            (header, header_line) = (Some(position_of(parsed, &mut headers)), Some(index));
            Role::Header
        } else {
            if header.is_none()
                && let Some(implied) = format.implied_header(text)
            {
                header = Some(position_of(implied, &mut headers));
            }
            match header {
                Some(header) if format.is_entry(text, headers[header].delimiter) => Role::Entry,
                _ => Role::Text,
            }
        };
        is_in_stamp = role == Role::Stamp || (is_in_stamp && role == Role::Blank);
        ensure!(
            headers.len().max(cache.stamps.len()) <= SECTION_LIMIT,
            cache.error(index, format!("more than the limit of {SECTION_LIMIT} headers or stamps"))
        );
        let line = &mut cache.lines[index];
        line.role = role;
        line.header = header.unwrap_or(0) as u16;
        line.stamp = cache.stamps.len() as u16 - 1;
    }
    cache.headers = headers;
    Ok(())
}

/// Whether the stamp lines from `first` on are another file's, which shows in a name that comes again.
fn starts_another_stamp(cache: &Cache, format: &dyn Format, first: usize) -> bool {
    let Some(last) = cache.stamps.last() else { return false };
    let mut pairs = (first..cache.lines.len()).map_while(|index| format.stamp_in(cache.text(index)?));
    !last.is_empty() && pairs.any(|(name, _)| last.contains_key(&name))
}

/// Where `header` is among the distinct `headers`. It is added if it is new.
fn position_of(header: Header, headers: &mut Vec<Header>) -> usize {
    let is_same = |known: &Header| known.names == header.names && known.delimiter == header.delimiter;
    if let Some(position) = headers.iter().position(is_same) {
        return position;
    }
    headers.push(header);
    headers.len() - 1
}

/// Refuses a value such as `1,234` that a spreadsheet may have written for either of two numbers.
fn check_decimal_marks(cache: &Cache) -> Result<()> {
    let marks = cache.headers.iter().find_map(|header| DecimalMarks::for_delimiter(header.delimiter));
    let Some(mut marks) = marks else { return Ok(()) };
    for row in Row::all(cache).filter(|row| row.header.delimiter != b',') {
        for ((name, rule), cell) in row.header.names.iter().zip(&row.header.rules).zip(&row.cells) {
            // In the other columns a mark is wrong whichever way it is read, and the row counts as damaged.
            if matches!(rule, Rule::Float | Rule::Any) {
                let column = marks.column(name, true);
                marks.observe(column, row.text[cell.span.clone()].trim_matches('"'), row.index as u64 + 1);
            }
        }
    }
    match marks.take_ambiguity() {
        Some(ambiguity) => bail!(cache.error(ambiguity.line as usize - 1, ambiguity)),
        None => Ok(()),
    }
}
