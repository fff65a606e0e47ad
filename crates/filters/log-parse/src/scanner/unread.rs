//! What to tell the user of a log in which nothing was recognised.

use records::Status;

use crate::formats::{FORMATS, rule, units};
use crate::parser::Format;

/// So many lines with a time are shown.
const SHOWN_LINES: usize = 3;
/// They are looked for in so many lines, since that takes longer than reading one.
const SEARCHED_LINES: u64 = 50_000;
/// So many of the first lines are tried with each format.
const TRIED_LINES: usize = 20;
/// A longer line is no line of results.
const LONGEST_LINE: usize = 1000;

/// Some of the lines that no format took.
#[derive(Default)]
pub struct Unread {
    first: Vec<String>,
    /// The first lines that hold a time, with their numbers.
    timed: Vec<(u64, String)>,
}

impl Unread {
    pub fn note(&mut self, number: u64, line: &str) {
        if line.len() > LONGEST_LINE || number > SEARCHED_LINES {
            return;
        }
        if self.first.len() < TRIED_LINES {
            self.first.push(line.into());
        }
        if self.timed.len() < SHOWN_LINES && units::first_time(line).is_some() {
            self.timed.push((number, line.into()));
        }
    }

    /// The lines of a message about the log `name`: what it holds, and the options that would read that.
    pub fn advice(&self, name: &str) -> String {
        let mut advice = String::new();
        if !self.timed.is_empty() {
            advice += "\nThese lines hold a time:";
        }
        for (number, line) in &self.timed {
            advice += &format!("\n  {name}:{number}: {}", cli::excerpt(line.trim(), 200));
        }
        match self.remedy() {
            Some(remedy) => advice + "\n" + &remedy,
            None => advice + "\n--match or --rule reads other output, and --help lists the formats",
        }
    }

    /// The same in short, as the end of a record's error.
    pub fn hint(&self) -> String {
        self.remedy().map_or_else(String::new, |remedy| format!("; {remedy}"))
    }

    fn remedy(&self) -> Option<String> {
        let reads_it = |format: &&Format| {
            let (mut parser, mut found) = ((format.parser)(None), Vec::new());
            parser.expect();
            for line in &self.first {
                parser.line(line, &mut found);
            }
            parser.finish(&mut found);
            found.iter().any(|one| one.record.status() == Status::Ok)
        };
        if let Some(format) = FORMATS.iter().find(reads_it) {
            return Some(format!(
                "--format {0} reads it if it comes from {0}, and --rule reads other tables",
                format.name
            ));
        }
        let mut options: Vec<String> = Vec::new();
        for pattern in self.timed.iter().filter_map(|(_, line)| rule::pattern_for(line)) {
            let option = format!("--match {}", shell_words::quote(&pattern));
            if !options.contains(&option) {
                options.push(option);
            }
        }
        (!options.is_empty()).then(|| options.join(" ") + " reads it")
    }
}
