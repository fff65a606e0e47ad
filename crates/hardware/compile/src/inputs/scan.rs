//! Finds the header names that a file can make a compiler look for.
//!
//! This is no preprocessor. It ignores conditions and most comments: a name too many costs one look-up,
//! while a name too few could give a stale result.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memchr2, memmem, memrchr2};

use super::assembler;

#[derive(Debug, Default)]
pub struct Scan {
    pub includes: Vec<Name>,
    /// Arguments of `__has_include`, and of anything else in a directive that could be a macro for it.
    pub tests: Vec<Name>,
    /// The values of macros that could be header names.
    pub macro_values: Vec<Name>,
    /// The words in macros and in `#include MACRO(...)` that could be turned into header names.
    pub path_words: Vec<Name>,
    /// Whether it has `#include MACRO`.
    pub has_computed_include: bool,
    /// Whether it has `__has_include(MACRO)`.
    pub has_computed_test: bool,
    /// Why a compile of it cannot be cached.
    pub why_uncacheable: Option<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    pub text: Vec<u8>,
    pub is_quoted: bool,
}

pub fn scan(raw: &[u8]) -> Scan {
    let text = splice(input::source_without_mark(raw));
    let mut scan = Scan::default();
    if mentions_time(&text) {
        scan.why_uncacheable = Some("uses __TIME__, __DATE__ or __TIMESTAMP__");
    } else if assembler::reads_file(&text) {
        scan.why_uncacheable = Some("has the assembler read a file");
    } else if mentions(&text, b"pch_preprocess") {
        scan.why_uncacheable = Some("names a precompiled header");
    }
    let digraphs = memmem::find_iter(&text, b"%:").map(|at| (at, 2));
    for (at, width) in memchr_iter(b'#', &text).map(|at| (at, 1)).chain(digraphs) {
        let before = line_before(&text, at);
        if before.is_empty() || before.ends_with(b"*/") {
            scan.directive(skip_blanks(&text[at + width..]));
        }
    }
    scan
}

impl Scan {
    fn directive(&mut self, text: &[u8]) {
        let (word, rest) = identifier(text);
        match word {
            b"include" | b"include_next" | b"import" | b"embed" => match header_name(rest) {
                Some(name) => self.includes.push(name),
                None => {
                    self.has_computed_include |= !identifier(rest).0.is_empty();
                    self.add_path_words(rest);
                }
            },
            b"if" | b"elif" | b"define" => {
                let line = &rest[..memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())];
                for at in memchr_iter(b'(', line) {
                    let name = header_name(skip_blanks(&rest[at + 1..]));
                    let callee = line[..at].trim_ascii_end();
                    let is_test = [&b"__has_include"[..], b"__has_include_next", b"__has_embed"]
                        .iter()
                        .any(|test| callee.ends_with(test));
                    self.has_computed_test |= is_test && name.is_none();
                    self.tests.extend(name.filter(|name| is_test || !name.text.contains(&b' ')));
                }
                if word == b"define" {
                    self.macro_values.extend(header_name(identifier(rest).1));
                    self.add_path_words(rest);
                }
            }
            _ => {}
        }
    }

    fn add_path_words(&mut self, text: &[u8]) {
        let line = &text[..memchr2(b'\n', b'\r', text).unwrap_or(text.len())];
        let words = line.split(|byte| !byte.is_ascii_alphanumeric() && !b"_./-".contains(byte));
        let paths =
            words.filter(|word| word.contains(&b'.') && word.last().is_some_and(u8::is_ascii_alphabetic));
        self.path_words.extend(paths.map(|word| Name { text: word.into(), is_quoted: true }));
    }
}

fn mentions_time(text: &[u8]) -> bool {
    [&b"__TIME__"[..], b"__DATE__", b"__TIMESTAMP__"].iter().any(|word| mentions(text, word))
}

/// Whether `word` occurs outside the lines that are wholly a comment.
fn mentions(text: &[u8], word: &[u8]) -> bool {
    memmem::find_iter(text, word).any(|at| {
        let before = line_before(text, at);
        !(before.starts_with(b"//") || before.starts_with(b"/*")) || memmem::find(before, b"*/").is_some()
    })
}

fn line_before(text: &[u8], at: usize) -> &[u8] {
    text[memrchr2(b'\n', b'\r', &text[..at]).map_or(0, |end| end + 1)..at].trim_ascii()
}

/// Joins the lines that end in a backslash.
fn splice(text: &[u8]) -> Cow<'_, [u8]> {
    let (mut joined, mut copied) = (Vec::new(), 0);
    for at in memchr_iter(b'\\', text) {
        let end = at + 1 + text[at + 1..].iter().take_while(|byte| b" \t\r".contains(byte)).count();
        if text.get(end) == Some(&b'\n') {
            joined.extend_from_slice(&text[copied..at]);
            copied = end + 1;
        }
    }
    if copied == 0 {
        return text.into();
    }
    joined.extend_from_slice(&text[copied..]);
    joined.into()
}

fn skip_blanks(mut text: &[u8]) -> &[u8] {
    loop {
        text = match text {
            [b' ' | b'\t' | b'\x0b' | b'\x0c', rest @ ..] => rest,
            [b'/', b'*', rest @ ..] => memmem::find(rest, b"*/").map_or(&[], |end| &rest[end + 2..]),
            _ => return text,
        };
    }
}

/// The word that `text` starts with, and what follows the blanks after it.
fn identifier(text: &[u8]) -> (&[u8], &[u8]) {
    let length = text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
    (&text[..length], skip_blanks(&text[length..]))
}

fn header_name(text: &[u8]) -> Option<Name> {
    let (close, rest) = match text {
        [b'"', rest @ ..] => (b'"', rest),
        [b'<', rest @ ..] => (b'>', rest),
        _ => return None,
    };
    let name = &rest[..memchr2(close, b'\n', rest).filter(|&end| end > 0 && rest[end] == close)?];
    memchr(0, name).is_none().then(|| Name { text: name.into(), is_quoted: close == b'"' })
}
