//! Feeds a log, line by line, to the parsers.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::LazyLock;

use anyhow::Result;
use input::{Input, Line, Span};
use regex::Regex;
use serde_json::Value;

use crate::Args;
use crate::documents::{self, Documents};
use crate::formats::rule::Rule;
use crate::formats::{self, Found, Parse};

const ESCAPE: u8 = 0x1b;
/// No tool prints a result in a longer line of text, whose words would take many times its size.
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

    /// For a message that nothing was found.
    pub fn describe(&self) -> String {
        match &self.format {
            _ if !self.rules.is_empty() => "the rule".into(),
            Some(format) => format.clone(),
            None => format!("a known format ({})", formats::names().collect::<Vec<_>>().join(", ")),
        }
    }
}

pub struct Scanner {
    /// The one that last knew a line is first, since it will most likely know the next.
    parsers: Vec<Box<dyn Parse>>,
    /// `None` under a rule, whose patterns may be meant for JSON.
    documents: Option<Documents>,
}

impl Scanner {
    /// `case` is the command that printed the log, if that is known.
    pub fn new(choice: &Choice, case: Option<&str>) -> Self {
        if !choice.rules.is_empty() {
            return Self { parsers: choice.rules.iter().map(Rule::parser).collect(), documents: None };
        }
        let parsers = formats::chosen(choice.format.as_deref()).map(|format| (format.parser)(case)).collect();
        Self { parsers, documents: Some(Documents::default()) }
    }

    /// Reads all of `input`. What was found before a read error still comes out.
    pub fn scan(mut self, input: &mut Input<'_>, emit: &mut impl FnMut(Found) -> Result<()>) -> Result<()> {
        let (mut line, mut found, mut done) = (Line::default(), Vec::new(), Vec::new());
        let end = loop {
            self.skip_noise(input);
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
            found.drain(..).try_for_each(&mut *emit)?;
        };
        self.documents.iter_mut().for_each(|documents| documents.finish(&mut done));
        self.offer(&mut done, &mut found);
        self.parsers.iter_mut().for_each(|parser| parser.finish(&mut found));
        found.into_iter().try_for_each(emit)?;
        end.map(drop)
    }

    /// Passes over lines that the first parser would take and ignore. Many at once are searched far faster.
    fn skip_noise(&self, input: &mut Input<'_>) {
        /// Short, since what is searched beyond a line that matters is searched again.
        const STRIDE: usize = 4096;
        let Some(parser) = self.parsers.first() else { return };
        while !self.documents.as_ref().is_some_and(Documents::is_open) {
            let text = input.peek();
            let noise = parser.noise(&text[..text.len().min(STRIDE)]);
            let text = &text[..noise.bytes];
            // A colour code, a lone CR or a document can make something else of a line.
            let doubt = memchr::memchr3_iter(ESCAPE, b'\r', b'{', text).find(|&at| match text[at] {
                b'\r' => text[at + 1] != b'\n',
                b'{' => documents::could_start(&text[at + 1..]),
                _ => true,
            });
            match doubt.map_or(noise, |at| Span::of(&text[..at])) {
                Span { lines: 0, .. } => return,
                span => input.skip(span),
            }
        }
    }

    fn offer_line(&mut self, text: &str, found: &mut Vec<Found>) {
        if let Some(position) = self.parsers.iter_mut().position(|parser| parser.line(text, found)) {
            self.parsers[..=position].rotate_right(1);
        }
    }

    fn offer(&mut self, documents: &mut Vec<Value>, found: &mut Vec<Found>) {
        for document in documents.drain(..) {
            self.parsers.iter_mut().for_each(|parser| parser.document(&document, found));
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
        LazyLock::new(|| formats::pattern(r"^(?:> |\[?[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]+Z\]? )+"));
    let could_match =
        line.starts_with("> ") || line.trim_start_matches('[').as_bytes().get(10) == Some(&b'T');
    let prefix = could_match.then(|| PREFIX.find(line)).flatten();
    &line[prefix.map_or(0, |prefix| prefix.end())..]
}
