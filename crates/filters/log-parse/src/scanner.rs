//! Feeds a log, line by line, to the parsers.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::LazyLock;

use anyhow::Result;
use input::{Input, Line, Span};
use regex::Regex;

use crate::args::Args;
use crate::formats::rule::Rule;
use crate::formats::{self, own_records};
use crate::json::salvage::{self, Documents};
use crate::json::{Document, exact};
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

    /// Whether `--format` names `name`.
    pub fn is(&self, name: &str) -> bool {
        self.format.as_ref().is_some_and(|format| format.eq_ignore_ascii_case(name))
    }

    /// What was looked for, as a message that nothing was found names it.
    pub fn describe(&self) -> String {
        let formats = match &self.format {
            Some(format) => format.clone(),
            None => format!("a known format ({})", formats::names().collect::<Vec<_>>().join(", ")),
        };
        if self.rules.is_empty() { formats } else { format!("the rule or {formats}") }
    }
}

pub struct Scanner<'c> {
    choice: &'c Choice,
    /// A line that a rule takes is offered to no built-in format.
    rules: Vec<Box<dyn Parse>>,
    /// The parser that last recognised a line is first, since it will most likely recognise the next.
    parsers: Vec<Box<dyn Parse>>,
    salvage: Documents,
    /// Lines that may be records with a metric of the user's own. They count only in a log without other results.
    doubtful: Vec<Found>,
    /// The lines before this one belong to JSON that has been tried with the ordinary parser.
    tried_until: u64,
    /// The lines before this one belong to a document that has been read, and are only for the rules' patterns.
    read_until: u64,
}

impl<'c> Scanner<'c> {
    /// `command` is the one that printed the log, if that is known.
    pub fn new(choice: &'c Choice, command: Option<&str>) -> Self {
        let mut parsers: Vec<Box<dyn Parse>> =
            formats::chosen(choice.format.as_deref()).map(|format| (format.parser)(command)).collect();
        if let [only] = &mut parsers[..] {
            only.expect();
        }
        let rules = choice.rules.iter().map(Rule::parser).collect();
        let salvage = Documents::new(formats::is_document_key);
        Self { choice, rules, parsers, salvage, doubtful: Vec::new(), tried_until: 0, read_until: 0 }
    }

    /// Reads all of `input`. What was found before a read error still comes out.
    pub fn scan(mut self, input: &mut Input<'_>, emit: &mut impl FnMut(Found) -> Result<()>) -> Result<()> {
        for parser in &mut self.parsers {
            parser.file_name(input.name());
        }
        let mut line = Line::default();
        let mut found = Vec::new();
        let mut has_result = false;
        let end = loop {
            let step = self.step(input, &mut line, &mut found);
            has_result |= !found.is_empty();
            for one in found.drain(..) {
                emit(one)?;
            }
            if !matches!(step, Ok(true)) {
                break step;
            }
        };
        let mut salvaged = Vec::new();
        self.salvage.finish(&mut salvaged);
        for document in salvaged {
            self.offer_document(document.into(), &mut found);
        }
        for parser in self.rules.iter_mut().chain(&mut self.parsers) {
            parser.finish(&mut found);
        }
        if !has_result && found.is_empty() {
            found = self.doubtful;
        }
        for one in found {
            emit(one)?;
        }
        end?;
        Ok(())
    }

    /// Takes the next document or line. Returns false at the end.
    fn step(&mut self, input: &mut Input<'_>, line: &mut Line, found: &mut Vec<Found>) -> Result<bool> {
        self.skip_lines(input);
        if let Some(document) = self.read_document(input)? {
            self.offer_document(document, found);
            return Ok(true);
        }
        if !input.read(line)? {
            return Ok(false);
        }
        let text = plain_text(line);
        let text = without_prefix(&text);
        if let Some(record) = own_records::find(text).filter(|record| self.takes(record)) {
            let is_result = own_records::is_certain(&record) || self.choice.is(own_records::NAME);
            if is_result {
                found.push(record)
            } else {
                self.doubtful.push(record)
            }
            return Ok(true);
        }
        // A rule splits nothing, and may be meant for a long line of JSON.
        if self.rules.iter_mut().any(|rule| rule.line(text, found)) || line.number < self.read_until {
            return Ok(true);
        }
        let mut salvaged = Vec::new();
        let is_json = self.salvage.line(text, &mut salvaged);
        for document in salvaged {
            self.offer_document(document.into(), found);
        }
        if !is_json {
            if text.len() > TEXT_LIMIT {
                self.offer_line(start_of(text), found);
            }
            self.offer_line(within_limit(text, input, line), found);
        }
        Ok(true)
    }

    /// A trace stands beside the program's own results, whatever their format is.
    fn takes(&self, record: &Found) -> bool {
        !record.is_own_case || self.choice.format.is_none() || self.choice.is(own_records::NAME)
    }

    /// The valid document that starts at the next line, if some format or rule could want it. Other JSON is left
    /// to be read as lines.
    fn read_document(&mut self, input: &mut Input<'_>) -> Result<Option<Document>> {
        let first_line = input.next_line_number();
        if first_line < self.tried_until || self.salvage.is_open() {
            return Ok(None);
        }
        let rules = &self.choice.rules;
        let read = input.attempt(exact::could_start, |attempt| {
            let document = exact::read(attempt, first_line).filter(|document| {
                let mut keys = document.head.as_object().into_iter().flat_map(|fields| fields.keys());
                let is_for_rule = rules.iter().any(|rule| rule.has_columns());
                let is_tools =
                    document.head.get("case").is_none() && keys.any(|key| formats::is_document_key(key));
                document.trace.is_some() || is_for_rule || is_tools
            });
            let is_read_again = document.is_none() || !rules.is_empty();
            ((document, first_line + attempt.lines() + 1), is_read_again)
        })?;
        let Some((document, end)) = read else { return Ok(None) };
        self.tried_until = end;
        if document.is_some() && !rules.is_empty() {
            self.read_until = end;
        }
        Ok(document)
    }

    /// Passes over lines that the first parser would take and ignore. Many at once are searched far faster.
    fn skip_lines(&self, input: &mut Input<'_>) {
        /// How many bytes are searched at a time. It is small, since those after a line that matters are
        /// searched again.
        const STRIDE: usize = 4096;
        let Some(parser) = self.parsers.first().filter(|_| self.rules.is_empty()) else { return };
        while !self.salvage.is_open() {
            let text = input.peek();
            let skippable = parser.skippable_lines(&text[..text.len().min(STRIDE)]);
            let text = &text[..skippable.bytes];
            // Skipping stops at a colour code, a lone CR or a JSON document, which can change what a line means.
            let first_special = memchr::memchr3_iter(ESCAPE, b'\r', b'{', text).find(|&at| match text[at] {
                b'\r' => text[at + 1] != b'\n',
                b'{' => salvage::could_start(&text[at + 1..]),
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

    fn offer_document(&mut self, mut document: Document, found: &mut Vec<Found>) {
        for parser in self.rules.iter_mut().chain(&mut self.parsers) {
            parser.whole_document(&mut document, found);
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
    static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^(?:> |\[?[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]+(?:Z|[+-][0-9]{2}:?[0-9]{2})\]? )+")
    });
    let could_match =
        line.starts_with("> ") || line.trim_start_matches('[').as_bytes().get(10) == Some(&b'T');
    let prefix = could_match.then(|| PREFIX.find(line)).flatten();
    &line[prefix.map_or(0, |prefix| prefix.end())..]
}
