//! Feeds a log, line by line, to the rules and the parsers.
//!
//! A launcher mixes the lines of several processes, and says in a `prefix` whose each is. Each process then has
//! `parsers` of its own, as has each test of `ctest`. `unread` keeps what no format took, for the message that
//! nothing was found.

mod choice;
mod ctest;
mod parsers;
mod prefix;
mod unread;

use std::borrow::Cow;
use std::collections::HashMap;

use anyhow::{Result, ensure};
use input::{Input, Line, Span};

pub use self::choice::Choice;
pub use self::parsers::Origin;
use self::parsers::Parsers;
pub use self::unread::Unread;
use crate::formats::rule::Rule;
use crate::formats::{self, own_records};
use crate::json::salvage::{self, Documents};
use crate::json::{Document, exact};
use crate::parser::{Found, Parse};

const ESCAPE: u8 = 0x1b;
/// The longest line that is searched whole. Split into words, a longer one would take too much memory.
const TEXT_LIMIT: usize = 4 << 20;
/// The most processes whose lines one log may mix.
const SOURCE_LIMIT: usize = 200_000;

pub struct Scanner<'a> {
    choice: &'a Choice,
    origin: Origin<'a>,
    /// There is at least one. Lines without a prefix belong to the first, as do those with the first prefix.
    sources: Vec<Source<'a>>,
    prefixes: prefix::Prefixes,
    tests: ctest::Tests,
    /// The number of the source that each prefix names.
    source_numbers: HashMap<String, usize>,
    /// Lines that may be records with a metric of the user's own. They count only in a log without other results.
    doubtful: Vec<Found>,
    unread: Unread,
    /// The lines before this one belong to JSON that has been tried with the ordinary parser.
    tried_until: u64,
    /// The lines before this one belong to a document that has been read, and are only for the rules' patterns.
    read_until: u64,
}

/// The readers of one process's lines.
struct Source<'a> {
    /// A line that a rule takes is offered to no built-in format.
    rules: Vec<Box<dyn Parse>>,
    parsers: Parsers<'a>,
    salvage: Documents,
    /// The test that ctest ran as this process.
    test: Option<String>,
}

impl<'a> Source<'a> {
    fn new(choice: &Choice, origin: Origin<'a>) -> Self {
        Self {
            rules: choice.rules.iter().map(Rule::parser).collect(),
            parsers: Parsers::new(choice.format.as_deref(), origin),
            salvage: Documents::new(formats::is_document_key),
            test: None,
        }
    }

    /// Marks results as those of this source, which has this `number`.
    fn mark(&self, number: usize, found: &mut [Found]) {
        for one in found {
            // Each source numbers its processes from the start, so those of later sources are moved out of the way.
            one.process = one.process.map(|process| process + (number << 32));
            if let Some(test) = &self.test {
                one.options.set("test", test);
            }
        }
    }

    /// Offers a line that no rule took, and says whether a format did.
    fn line(&mut self, text: &str, input: &Input<'_>, line: &Line, found: &mut Vec<Found>) -> bool {
        let mut salvaged = Vec::new();
        let is_json = self.salvage.line(text, &mut salvaged);
        for document in salvaged {
            self.document(document.into(), found);
        }
        if !is_json && text.len() > TEXT_LIMIT {
            self.parsers.line(start_of(text), found);
        }
        is_json || self.parsers.line(within_limit(text, input, line), found)
    }

    fn document(&mut self, mut document: Document, found: &mut Vec<Found>) {
        for rule in &mut self.rules {
            rule.whole_document(&mut document, found);
        }
        self.parsers.document(&mut document, found);
    }

    fn finish(&mut self, found: &mut Vec<Found>) {
        let mut salvaged = Vec::new();
        self.salvage.finish(&mut salvaged);
        for document in salvaged {
            self.document(document.into(), found);
        }
        for rule in &mut self.rules {
            rule.finish(found);
        }
        self.parsers.finish(found);
    }
}

impl<'a> Scanner<'a> {
    pub fn new(choice: &'a Choice, origin: Origin<'a>) -> Self {
        Self {
            choice,
            origin,
            sources: vec![Source::new(choice, origin)],
            prefixes: prefix::Prefixes::default(),
            tests: ctest::Tests::default(),
            source_numbers: HashMap::new(),
            doubtful: Vec::new(),
            unread: Unread::default(),
            tried_until: 0,
            read_until: 0,
        }
    }

    /// Reads all of `input`, and hands over the results as they come. What was found before a read error still
    /// comes out.
    pub fn scan(
        mut self,
        input: &mut Input<'_>,
        mut emit: impl FnMut(Vec<Found>) -> Result<()>,
    ) -> Result<Unread> {
        let (mut line, mut prefix) = (Line::default(), String::new());
        let mut found = Vec::new();
        let mut has_result = false;
        let end = loop {
            let step = self.step(input, &mut line, &mut prefix, &mut found);
            if !found.is_empty() {
                has_result = true;
                emit(std::mem::take(&mut found))?;
            }
            if !matches!(step, Ok(true)) {
                break step;
            }
        };
        for (number, source) in self.sources.iter_mut().enumerate() {
            let first = found.len();
            source.finish(&mut found);
            source.mark(number, &mut found[first..]);
        }
        emit(if has_result || !found.is_empty() { found } else { self.doubtful })?;
        end.map(|_| self.unread)
    }

    /// Takes the next document or line. Returns false at the end.
    fn step(
        &mut self,
        input: &mut Input<'_>,
        line: &mut Line,
        prefix: &mut String,
        found: &mut Vec<Found>,
    ) -> Result<bool> {
        self.skip_lines(input);
        if let Some(document) = self.read_document(input)? {
            self.sources[0].document(document, found);
            return Ok(true);
        }
        if !input.read(line)? {
            return Ok(false);
        }
        let whole = plain_text(line);
        let mut text = self.prefixes.strip(&whole, prefix);
        // A program's own `1024: 1.2 ms` looks like the line of a rank, but its rule knows better.
        if !prefix.is_empty()
            && self.choice.rules.iter().any(|rule| rule.matches(&whole) && !rule.matches(text))
        {
            text = &whole;
            prefix.clear();
        }
        if let Some(record) = own_records::find(text).filter(|record| self.takes(record)) {
            let is_result = own_records::is_certain(&record) || self.choice.is(own_records::NAME);
            if is_result { &mut *found } else { &mut self.doubtful }.push(record);
            return Ok(true);
        }
        let test = self.tests.started_by(text);
        let number = self.source_number(prefix, test, input, line)?;
        let source = &mut self.sources[number];
        // A rule splits nothing, and may be meant for a long line of JSON.
        let is_taken = source.rules.iter_mut().any(|rule| rule.line(text, found))
            || line.number < self.read_until
            || source.line(text, input, line, found);
        if !is_taken {
            self.unread.note(line.number, text);
        }
        source.mark(number, found);
        Ok(true)
    }

    /// The number of the source of a line. One that starts a `test` always has a new source.
    fn source_number(
        &mut self,
        prefix: &str,
        test: Option<String>,
        input: &Input<'_>,
        line: &Line,
    ) -> Result<usize> {
        if prefix.is_empty() {
            return Ok(0);
        }
        if let Some(&number) = self.source_numbers.get(prefix).filter(|_| test.is_none()) {
            return Ok(number);
        }
        let number = if self.source_numbers.is_empty() && test.is_none() { 0 } else { self.sources.len() };
        ensure!(
            number < SOURCE_LIMIT,
            input
                .error(line.number, format!("the log mixes more than the limit of {SOURCE_LIMIT} processes"))
        );
        self.source_numbers.insert(prefix.into(), number);
        if number > 0 {
            self.sources.push(Source { test, ..Source::new(self.choice, self.origin) });
        }
        Ok(number)
    }

    /// A trace stands beside the program's own results, whatever their format is.
    fn takes(&self, record: &Found) -> bool {
        !record.is_own_case || self.choice.format.is_none() || self.choice.is(own_records::NAME)
    }

    /// The valid document that starts at the next line, if some format or rule could want it. Other JSON is left
    /// to be read as lines.
    fn read_document(&mut self, input: &mut Input<'_>) -> Result<Option<Document>> {
        let first_line = input.next_line_number();
        if first_line < self.tried_until || self.sources[0].salvage.is_open() {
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
        const STRIDE: usize = 1 << 14;
        let Some(parser) = self.sources[0].parsers.first().filter(|_| self.choice.rules.is_empty()) else {
            return;
        };
        while !self.sources[0].salvage.is_open() {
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
