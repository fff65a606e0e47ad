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
    /// Each of the [`KEY_MARKS`] holds one of these, and two searches cost less than three.
    static CLUES: LazyLock<[Finder<'static>; 2]> =
        LazyLock::new(|| ["ey", "content inserted"].map(Finder::new));
    let is_log = |line: &[u8]| line.starts_with(b"MIOpen(HIP): ") || str::from_utf8(line).is_ok_and(is_log);
    let mut span = Span::default();
    // Another program's log is not worth the search.
    if !memchr::memchr(b'\n', text).is_some_and(|end| is_log(&text[..end])) {
        return span;
    }
    let unmarked = CLUES.iter().fold(text, |text, clue| clue.find(text).map_or(text, |at| &text[..at]));
    for end in memchr::memchr_iter(b'\n', unmarked) {
        if !is_log(&text[span.bytes..end]) {
            break;
        }
        span = Span { bytes: end + 1, lines: span.lines + 1 };
    }
    span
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
