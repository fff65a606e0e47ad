//! Feeds a log, line by line, to the parsers.

use std::borrow::Cow;
use std::sync::LazyLock;

use anyhow::Result;
use input::{Input, Line};
use regex::Regex;

use crate::Args;
use crate::formats::{self, Found, Parse};

/// Which formats to look for.
pub struct Choice {
    format: Option<String>,
}

impl Choice {
    pub fn new(args: &Args) -> Result<Self> {
        Ok(Self { format: args.format.clone() })
    }

    /// For a message that nothing was found.
    pub fn describe(&self) -> String {
        self.format.clone().unwrap_or_else(|| {
            format!("a known format ({})", formats::names().collect::<Vec<_>>().join(", "))
        })
    }
}

pub struct Scanner {
    /// The one that last knew a line is first, since it will most likely know the next.
    parsers: Vec<Box<dyn Parse>>,
}

impl Scanner {
    /// `case` is the command that printed the log, if that is known.
    pub fn new(choice: &Choice, case: Option<&str>) -> Self {
        Self {
            parsers: formats::chosen(choice.format.as_deref()).map(|format| (format.parser)(case)).collect(),
        }
    }

    /// Reads all of `input`. What was found before a read error still comes out.
    pub fn scan(mut self, input: &mut Input<'_>, emit: &mut impl FnMut(Found) -> Result<()>) -> Result<()> {
        let (mut line, mut found) = (Line::default(), Vec::new());
        let end = loop {
            match input.read(&mut line) {
                Ok(true) => {}
                end => break end,
            }
            let text = plain_text(&line);
            let text = without_prefix(&text);
            if let Some(position) = self.parsers.iter_mut().position(|parser| parser.line(text, &mut found)) {
                self.parsers[..=position].rotate_right(1);
            }
            found.drain(..).try_for_each(&mut *emit)?;
        };
        self.parsers.iter_mut().for_each(|parser| parser.finish(&mut found));
        found.into_iter().try_for_each(emit)?;
        end.map(drop)
    }
}

/// The line as text, without colour codes.
pub fn plain_text(line: &Line) -> Cow<'_, str> {
    let bytes = line.content();
    let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
    match memchr::memchr(0x1b, bytes) {
        Some(_) => strip_ansi_escapes::strip_str(text.replace('\t', " ")).into(),
        None => text,
    }
}

/// The line without the time stamp that a CI system puts before it, or the `> ` of a quotation.
fn without_prefix(line: &str) -> &str {
    static PREFIX: LazyLock<Regex> =
        LazyLock::new(|| formats::pattern(r"^(?:> |\[?[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]+Z\]? )+"));
    let could_match =
        line.starts_with("> ") || line.trim_start_matches('[').as_bytes().get(10) == Some(&b'T');
    let prefix = could_match.then(|| PREFIX.find(line)).flatten();
    &line[prefix.map_or(0, |prefix| prefix.end())..]
}
