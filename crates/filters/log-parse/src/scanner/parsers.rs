//! The parsers of the formats that one process has shown a clue of.
//!
//! A parser is made only when a line has one of its format's clues, which one search finds for all formats. So a
//! format that is not in the log costs nothing.

use std::collections::VecDeque;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use crate::formats::{self, FORMATS};
use crate::json::Document;
use crate::parser::{Format, Found, Parse};

/// A new parser is first given up to this many of the lines before its clue.
const REMEMBERED_LINES: usize = 64;
/// A longer line is not remembered.
const LONGEST_REMEMBERED: usize = 1 << 12;

/// The search for all clues, and the number of each one's format.
static CLUES: LazyLock<(AhoCorasick, Vec<usize>)> = LazyLock::new(|| {
    let numbered = FORMATS.iter().enumerate();
    let (numbers, clues): (Vec<usize>, Vec<&str>) =
        numbered.flat_map(|(number, format)| format.clues.iter().map(move |&clue| (number, clue))).unzip();
    // The default kind would search faster, but takes longer to build than a short log to read.
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::ContiguousNFA));
    (builder.build(clues).expect("our own clues are few"), numbers)
});

/// What a parser is told of its log.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    /// The name of the file.
    pub name: &'a str,
    /// The command that printed it, if that is known.
    pub command: Option<&'a str>,
}

pub struct Parsers<'a> {
    origin: Origin<'a>,
    /// The parser that last recognised a line is first, since it will most likely recognise the next.
    active: Vec<Box<dyn Parse>>,
    /// For each format, whether it may still get a parser.
    is_waiting: [bool; FORMATS.len()],
    /// The latest lines that no parser took.
    recent: VecDeque<String>,
    /// The latest of them as it is searched for clues: trimmed, and between two line ends.
    framed: String,
}

impl<'a> Parsers<'a> {
    /// If the user has named a `format`, it needs no clue and is the only one.
    pub fn new(format: Option<&str>, origin: Origin<'a>) -> Self {
        let is_waiting = [format.is_none(); FORMATS.len()];
        let mut parsers =
            Self { origin, active: Vec::new(), is_waiting, recent: VecDeque::new(), framed: String::new() };
        if format.is_some() {
            for format in formats::chosen(format) {
                let mut parser = parsers.make(format);
                parser.expect();
                parsers.active.push(parser);
            }
        } else if let Some(command) = origin.command {
            for number in parsers.take_waiting_with_clue(command) {
                parsers.active.push(parsers.make(&FORMATS[number]));
            }
        }
        parsers
    }

    /// The parser that took the latest line.
    pub fn first(&self) -> Option<&dyn Parse> {
        self.active.first().map(Box::as_ref)
    }

    /// Offers `line` to one parser after another, and says whether one took it.
    pub fn line(&mut self, line: &str, found: &mut Vec<Found>) -> bool {
        let known = self.active.len();
        if self.offer(0, line, found) {
            return true;
        }
        let mut framed = std::mem::take(&mut self.framed);
        framed.clear();
        framed.extend(["\n", line.trim_ascii(), "\n"]);
        for number in self.take_waiting_with_clue(&framed) {
            self.start(number, found);
        }
        self.framed = framed;
        let is_taken = self.offer(known, line, found);
        if !is_taken && line.len() <= LONGEST_REMEMBERED {
            let is_full = self.recent.len() == REMEMBERED_LINES;
            let mut copy = self.recent.pop_front_if(|_| is_full).unwrap_or_default();
            line.clone_into(&mut copy);
            self.recent.push_back(copy);
        }
        is_taken
    }

    /// Offers a JSON document to all formats that read such.
    pub fn document(&mut self, document: &mut Document, found: &mut Vec<Found>) {
        for (number, format) in FORMATS.iter().enumerate() {
            if !format.document_keys.is_empty() && std::mem::take(&mut self.is_waiting[number]) {
                self.start(number, found);
            }
        }
        for parser in &mut self.active {
            parser.whole_document(document, found);
        }
    }

    pub fn finish(&mut self, found: &mut Vec<Found>) {
        for parser in &mut self.active {
            parser.finish(found);
        }
    }

    fn offer(&mut self, from: usize, line: &str, found: &mut Vec<Found>) -> bool {
        let taker = (from..self.active.len()).find(|&position| self.active[position].line(line, found));
        if let Some(position) = taker {
            self.active[..=position].rotate_right(1);
        }
        taker.is_some()
    }

    /// The numbers of the waiting formats of which `text` has a clue, in order. They wait no longer.
    fn take_waiting_with_clue(&mut self, text: &str) -> Vec<usize> {
        if !self.is_waiting.contains(&true) {
            return Vec::new();
        }
        let (search, formats) = &*CLUES;
        let matches = search.find_overlapping_iter(text).map(|clue| formats[clue.pattern()]);
        let mut numbers: Vec<usize> =
            matches.filter(|&number| std::mem::take(&mut self.is_waiting[number])).collect();
        numbers.sort_unstable();
        numbers
    }

    fn start(&mut self, number: usize, found: &mut Vec<Found>) {
        let mut parser = self.make(&FORMATS[number]);
        for line in &self.recent {
            parser.line(line, found);
        }
        self.active.push(parser);
    }

    fn make(&self, format: &Format) -> Box<dyn Parse> {
        let mut parser = (format.parser)(self.origin.command);
        parser.file_name(self.origin.name);
        parser
    }
}
