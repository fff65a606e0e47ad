//! The library's own log. At log level 6 it is nearly all of the output, and only find-db keys matter.

use std::sync::LazyLock;

use input::Span;
use memchr::memmem::Finder;
use miopen::Direction;
use regex::Regex;

use super::fact::Fact;
use crate::text::pattern;

/// The words that announce a key, and whether that key is sure.
const KEY_MARKS: [(&str, bool); 3] =
    [("Looking for key", false), ("Key match:", true), (", content inserted", true)];

/// Whether `line` is the library's, such as `MIOpen(HIP): Info2 [...]`, perhaps after a thread id.
pub fn is_log(line: &str) -> bool {
    static NAME: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("MIOpen"));
    let after = if line.starts_with("MIOpen") { Some(0) } else { NAME.find(line.as_bytes()) };
    after.is_some_and(|at| {
        let rest = &line[at + "MIOpen".len()..];
        // Only a backend, a time and a date come before the colon; a benchmark called `conv/MIOpen` has more.
        let is_tag = |(tag, text): (&str, &str)| {
            !text.starts_with(':') && !tag.trim_start_matches("(OpenCL)").contains(char::is_lowercase)
        };
        rest.starts_with("(HIP): ")
            || ((rest.starts_with(['(', ':']) || rest.starts_with("  "))
                && rest.split_once(':').is_some_and(is_tag))
    })
}

/// The whole lines of the log at the start of `text` that have no key.
pub fn skippable_lines(text: &[u8]) -> Span {
    let is_noise =
        |line: &[u8]| str::from_utf8(line).is_ok_and(|line| is_log(line) && first_mark(line).is_none());
    let mut end = 0;
    while let Some(length) = memchr::memchr(b'\n', &text[end..])
        && is_noise(&text[end..end + length])
    {
        let usual = &text[end + length..][..usual_bytes(&text[end + length..])];
        end += length + 1 + memchr::memrchr(b'\n', usual).unwrap_or(0);
    }
    Span::of(&text[..end])
}

/// How many bytes at the start of `text` are surely without the start of a key's mark, and without a line end that
/// is followed by something other than `MIOpen(HIP): `. Only some letters of each are compared, and without an early
/// exit, so that the compiler tests many bytes at once.
fn usual_bytes(text: &[u8]) -> usize {
    const BLOCK: usize = 64;
    const AHEAD: usize = 16;
    let mut length = 0;
    while let Some(bytes) = text[length..].first_chunk::<{ BLOCK + AHEAD }>() {
        let mut is_unusual = false;
        for at in 0..BLOCK {
            let is = |ahead: usize, letter: u8| bytes[at + ahead] == letter;
            let starts_other_line = is(0, b'\n') & !(is(1, b'M') & is(8, b'H') & is(12, b':'));
            // These are `key` or `Key`, and `content inserted`.
            is_unusual |=
                starts_other_line | (is(0, b'e') & is(1, b'y')) | (is(0, b'c') & is(8, b'i') & is(15, b'd'));
        }
        if is_unusual {
            break;
        }
        length += BLOCK;
    }
    length
}

/// Whether the first of the [`KEY_MARKS`] in `line` announces a sure key.
fn first_mark(line: &str) -> Option<bool> {
    static FINDERS: LazyLock<[(Finder<'static>, bool); 3]> =
        LazyLock::new(|| KEY_MARKS.map(|(words, is_sure)| (Finder::new(words), is_sure)));
    let found =
        FINDERS.iter().filter_map(|(finder, is_sure)| Some((finder.find(line.as_bytes())?, *is_sure)));
    found.min().map(|(_, is_sure)| is_sure)
}

pub fn key_in(line: &str) -> Option<Fact<'_>> {
    static KEY: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r" (?:[0-9]+-){3,4}[0-9]+x[0-9x]+-[0-9x-]+(?:[A-Z][A-Za-z0-9]+-){2,4}[FBW](?:_[A-Za-z0-9]+)*(?:[ ,]|$)",
        )
    });
    let is_sure = first_mark(line)?;
    // Capturing the key and its letter would take ten times as long as finding them.
    let key = KEY.find(line)?.as_str().trim_matches([' ', ',']);
    let letter = key.split('_').next()?.chars().next_back()?;
    let direction = Direction::ALL["FBW".find(letter)?];
    Some(Fact::Key { direction, key, is_sure })
}
