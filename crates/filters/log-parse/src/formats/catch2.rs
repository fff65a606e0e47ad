//! The console of Catch2, versions 2 and 3. A benchmark is one sample: its mean.
//!
//! Its table is no ordinary one. A name wraps over several lines, and the figures of a benchmark take three.

use records::{Status, number};

use crate::identity::Namesakes;
use crate::parser::{Format, Found, Parse};

pub const FORMAT: Format = Format::text::<Parser>("catch2", &["benchmark name ", " host application."]);

/// The columns of the figures take this many characters of a rule.
const FIGURES_WIDTH: usize = 42;
/// A rule has at least this many characters.
const NARROWEST_RULE: usize = 60;
/// A heading has at most this many lines.
const MOST_HEADING_LINES: usize = 50;

#[derive(Default)]
pub struct Parser {
    /// The lines since the latest rule of dashes, and those before it.
    below_rule: Vec<String>,
    above_rule: Vec<String>,
    /// The test case and its sections.
    heading: String,
    table: Option<Table>,
    name_width: usize,
    /// Failed test cases wait for the end, since they are no results in a log without benchmarks.
    failures: Vec<Found>,
    has_benchmarks: bool,
    process: usize,
    /// The number of benchmarks so far.
    places: usize,
    namesakes: Namesakes,
}

#[derive(Default)]
struct Table {
    /// Whether the mean stands below the first line of figures, whose own time is then only an estimate.
    is_analysed: bool,
    name_lines: Vec<String>,
    awaiting_mean: Option<String>,
}

impl Parse for Parser {
    fn line(&mut self, line: &str, found: &mut Vec<Found>) -> bool {
        let text = line.trim_end();
        let is_rule_of = |mark: u8| text.len() >= NARROWEST_RULE && text.bytes().all(|byte| byte == mark);
        if is_rule_of(b'-') {
            self.name_width = text.len() - FIGURES_WIDTH;
            self.above_rule = std::mem::take(&mut self.below_rule);
            if let Some(table) = &mut self.table {
                table.name_lines.clear();
            }
        } else if is_rule_of(b'.') {
            self.close_table(found);
            self.heading = heading(&self.above_rule);
        } else if is_rule_of(b'=') {
            self.close_table(found);
            (self.process, self.namesakes) = (self.process + 1, Namesakes::default());
        } else if text.starts_with("benchmark name ") && text.contains(" iterations ") {
            self.close_table(found);
            self.table = Some(Table { is_analysed: !text.ends_with(" mean"), ..Table::default() });
            self.has_benchmarks = true;
            return true;
        } else if text.ends_with(": FAILED:") && !self.heading.is_empty() {
            self.close_table(found);
            self.failures.push(Found::failure(Some(self.heading.clone()), Status::Failed, text));
        } else {
            if self.below_rule.len() < MOST_HEADING_LINES {
                self.below_rule.push(text.into());
            }
            return self.take_row(line, found);
        }
        false
    }

    fn finish(&mut self, found: &mut Vec<Found>) {
        self.close_table(found);
        if self.has_benchmarks {
            found.append(&mut self.failures);
        }
    }
}

impl Parser {
    fn take_row(&mut self, line: &str, found: &mut Vec<Found>) -> bool {
        let Some(table) = &mut self.table else { return false };
        let words: Vec<&str> = line.split_whitespace().collect();
        if let [mean, unit, _, _, _, _] = words[..]
            && is_time(mean, unit)
        {
            // The second such line has the deviations.
            if let Some(name) = table.awaiting_mean.take() {
                self.add(timed(name, mean, unit), found);
            }
            return true;
        }
        if let Some((start, _)) = line.split_once("Benchmark failed (") {
            table.name_lines.push(start.into());
            let name = table.awaiting_mean.take().unwrap_or_else(|| table.take_name(false, self.name_width));
            self.add(Found::failure(Some(name), Status::Failed, line[start.len()..].trim()), found);
            return true;
        }
        let is_count = |word: &str| word.parse::<u64>().is_ok();
        let [.., samples, iterations, time, unit] = words[..] else { return table.add_name_line(line) };
        if !is_count(samples) || !is_count(iterations) || !is_time(time, unit) {
            return table.add_name_line(line);
        }
        let name_end = samples.as_ptr().addr() - line.as_ptr().addr();
        table.name_lines.push(line[..name_end].into());
        let name = table.take_name(line.ends_with(' '), self.name_width);
        if !table.is_analysed {
            self.add(timed(name, time, unit), found);
        } else if let Some(earlier) = table.awaiting_mean.replace(name) {
            self.add(without_mean(earlier), found);
        }
        true
    }

    fn close_table(&mut self, found: &mut Vec<Found>) {
        if let Some(name) = self.table.take().and_then(|table| table.awaiting_mean) {
            self.add(without_mean(name), found);
        }
    }

    fn add(&mut self, mut one: Found, found: &mut Vec<Found>) {
        let parts = [self.heading.as_str(), one.name.as_deref().unwrap_or_default()];
        one.name = Some(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/"));
        one.process = Some(self.process);
        // Catch2 never repeats a benchmark. `GENERATE` runs it again with another value, which it does not print.
        self.places += 1;
        found.push(self.namesakes.check(
            one,
            self.places,
            "put the generated values into the benchmark's name",
        ));
    }
}

impl Table {
    fn add_name_line(&mut self, line: &str) -> bool {
        if line.trim().is_empty() {
            self.name_lines.clear();
        } else if self.name_lines.len() < MOST_HEADING_LINES {
            self.name_lines.push(line.into());
        }
        false
    }

    /// The name in the first `width` characters of its lines. A program's own prints may stand among them. Where the
    /// log `is_padded`, as Catch2 wrote it, those are known by not having a space after the name's column.
    fn take_name(&mut self, is_padded: bool, width: usize) -> String {
        let mut name = String::new();
        for line in std::mem::take(&mut self.name_lines) {
            let cell: String = line.chars().take(width).collect();
            let is_cell = if cell.chars().count() == width { cell.ends_with("  ") } else { !is_padded };
            if is_cell && !cell.trim().is_empty() {
                // A word that is too long is broken with a dash.
                let is_broken =
                    cell.trim_end().ends_with('-') && cell.trim_end().chars().count() + 2 == width;
                name += if is_broken { cell.trim_end().trim_end_matches('-') } else { cell.trim_end() };
                name += if is_broken { "" } else { " " };
            }
        }
        name.trim().into()
    }
}

/// A test case may wrap, and its sections are indented below it.
fn heading(lines: &[String]) -> String {
    let pieces =
        lines.iter().map(|line| format!("{}{}", if line.starts_with("  ") { '/' } else { ' ' }, line.trim()));
    pieces.collect::<String>().trim().into()
}

fn is_time(figure: &str, unit: &str) -> bool {
    ["ns", "us", "ms", "s", "m"].contains(&unit) && figure.parse::<f64>().is_ok()
}

fn timed(name: String, time: &str, unit: &str) -> Found {
    match number::to_f64(time).filter(|_| unit == "m") {
        Some(minutes) => Found::timed(name, &(60.0 * minutes).to_string(), "s"),
        None => Found::timed(name, time, unit),
    }
}

fn without_mean(name: String) -> Found {
    Found::failure(Some(name), Status::Incomplete, "Catch2 printed no mean")
}
