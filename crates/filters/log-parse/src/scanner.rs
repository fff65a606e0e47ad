//! Feeds a log, line by line, to the parsers.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::LazyLock;

use anyhow::Result;
use input::{Input, Line, Span};
use regex::Regex;
use serde_json::Value;

use crate::args::Args;
use crate::documents::{self, Documents};
use crate::formats;
use crate::formats::rule::Rule;
use crate::parser::{Found, Parse};
use crate::text::pattern;

const ESCAPE: u8 = 0x1b;
/// The longest line that is searched whole. Split into words, a longer one would take too much memory.
const TEXT_LIMIT: usize = 4 << 20;

/// Which formats to look for.
pub struct Choice {
    format: Option<String>,
    rules: Vec<Rc<Rule>>,
}

impl Choice {
    pub fn new(args: &Args) -> Result<Self> {
        let rules = args.rule.iter().map(|path| Rule::load(path).map(Rc::new)).collect::<Result<_>>()?;
        Ok(Self { format: args.format.clone(), rules })
    }

    /// What was looked for, as a message that nothing was found names it.
    pub fn describe(&self) -> String {
        match &self.format {
            _ if !self.rules.is_empty() => "the rule".into(),
            Some(format) => format.clone(),
            None => format!("a known format ({})", formats::names().collect::<Vec<_>>().join(", ")),
        }
    }
}

pub struct Scanner {
    /// The parser that last recognised a line is first, since it will most likely recognise the next.
    parsers: Vec<Box<dyn Parse>>,
    /// JSON is not assembled under `--rule`, whose patterns may be meant for its lines.
    documents: Option<Documents>,
}

impl Scanner {
    /// `case` is the command that printed the log, if that is known.
    pub fn new(choice: &Choice, case: Option<&str>) -> Self {
        if !choice.rules.is_empty() {
            return Self { parsers: choice.rules.iter().map(Rule::parser).collect(), documents: None };
        }
        let parsers = formats::chosen(choice.format.as_deref()).map(|format| (format.parser)(case)).collect();
        Self { parsers, documents: Some(Documents::new(formats::is_document_key)) }
    }

    /// Reads all of `input`. What was found before a read error still comes out.
    pub fn scan(mut self, input: &mut Input<'_>, emit: &mut impl FnMut(Found) -> Result<()>) -> Result<()> {
        let mut line = Line::default();
        let mut found = Vec::new();
        let mut done = Vec::new();
        let end = loop {
            self.skip_lines(input);
            match input.read(&mut line) {
                Ok(true) => {}
                end => break end,
            }
            let text = plain_text(&line);
            let text = without_prefix(&text);
            let is_json = self.documents.as_mut().is_some_and(|documents| documents.line(text, &mut done));
            self.offer(&mut done, &mut found);
            if !is_json {
                // A rule splits nothing, and may be meant for a long line of JSON.
                if text.len() > TEXT_LIMIT && self.documents.is_some() {
                    self.offer_line(start_of(text), &mut found);
                    self.offer_line(within_limit(text, input, &line), &mut found);
                } else {
                    self.offer_line(text, &mut found);
                }
            }
            for one in found.drain(..) {
                emit(one)?;
            }
        };
        if let Some(documents) = &mut self.documents {
            documents.finish(&mut done);
        }
        self.offer(&mut done, &mut found);
        for parser in &mut self.parsers {
            parser.finish(&mut found);
        }
        for one in found {
            emit(one)?;
        }
        end?;
        Ok(())
    }

    /// Passes over lines that the first parser would take and ignore. Many at once are searched far faster.
    fn skip_lines(&self, input: &mut Input<'_>) {
        /// How many bytes are searched at a time. It is small, since those after a line that matters are
        /// searched again.
        const STRIDE: usize = 4096;
        let Some(parser) = self.parsers.first() else { return };
        while !self.documents.as_ref().is_some_and(Documents::is_open) {
            let text = input.peek();
            let skippable = parser.skippable_lines(&text[..text.len().min(STRIDE)]);
            let text = &text[..skippable.bytes];
            // Skipping stops at a colour code, a lone CR or a JSON document, which can change what a line means.
            let first_special = memchr::memchr3_iter(ESCAPE, b'\r', b'{', text).find(|&at| match text[at] {
                b'\r' => text[at + 1] != b'\n',
                b'{' => documents::could_start(&text[at + 1..]),
                _ => true,
            });
            match first_special.map_or(skippable, |at| Span::of(&text[..at])) {
                Span { lines: 0, .. } => return,
                span => input.skip(span),
            }
        }
    }

    fn offer_line(&mut self, text: &str, found: &mut Vec<Found>) {
        for position in 0..self.parsers.len() {
            if self.parsers[position].line(text, found) {
                self.parsers[..=position].rotate_right(1);
                return;
            }
        }
    }

    fn offer(&mut self, documents: &mut Vec<Value>, found: &mut Vec<Found>) {
        for document in documents.drain(..) {
            for parser in &mut self.parsers {
                parser.document(&document, found);
            }
        }
    }
}

/// The first words of a huge line, where a failure would be told. No number is cut in two.
fn start_of(text: &str) -> &str {
    text[..text.floor_char_boundary(1024)].trim_end_matches(|letter: char| letter.is_ascii_digit())
}

/// The `text` of `line`, or of a huge one its end, where a tool's words land after a print without a newline.
pub fn within_limit<'a>(text: &'a str, input: &Input<'_>, line: &Line) -> &'a str {
    if text.len() <= TEXT_LIMIT {
        return text;
    }
    let cause = format!("the line is over {} MiB, so it is not searched whole", TEXT_LIMIT >> 20);
    cli::note!("{}", input.error(line.number, cause));
    &text[text.ceil_char_boundary(text.len() - TEXT_LIMIT)..]
}

/// The line as text, without colour codes.
pub fn plain_text(line: &Line) -> Cow<'_, str> {
    let bytes = line.content();
    let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
    match memchr::memchr(ESCAPE, bytes) {
        Some(_) => strip_ansi_escapes::strip_str(text.replace('\t', " ")).into(),
        None => text,
    }
}

/// The line without the time stamp that a CI system puts before it, or the `> ` of a quotation.
fn without_prefix(line: &str) -> &str {
    static PREFIX: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:> |\[?[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]+Z\]? )+"));
    let could_match =
        line.starts_with("> ") || line.trim_start_matches('[').as_bytes().get(10) == Some(&b'T');
    let prefix = could_match.then(|| PREFIX.find(line)).flatten();
    &line[prefix.map_or(0, |prefix| prefix.end())..]
}
