//! The console of Catch2, versions 2 and 3. A benchmark is one sample: its mean.
//!
//! Its table is no ordinary one. A name wraps over several lines, and the figures of a benchmark take three.

use records::{Status, number};

use crate::identity::Namesakes;
use crate::parser::{Format, Found, Parse};
use crate::text::{indent_of, without_margin};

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
    /// How far the latest rule is indented.
    margin: usize,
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
    open: Option<Benchmark>,
}

/// A benchmark whose lines of means and of deviations have not both come.
struct Benchmark {
    /// It is absent if the first line was damaged.
    name: Option<String>,
    /// The time and the unit in the first of the two. They look alike, so one alone could be either.
    mean: Option<(String, String)>,
}

impl Parse for Parser {
    fn line(&mut self, line: &str, found: &mut Vec<Found>) -> bool {
        let rule = line.trim();
        let is_rule_of = |mark: u8| rule.len() >= NARROWEST_RULE && rule.bytes().all(|byte| byte == mark);
        let indent = indent_of(line);
        let line = without_margin(line, self.margin);
        let text = line.trim_end();
        if is_rule_of(b'-') {
            (self.name_width, self.margin) = (rule.len() - FIGURES_WIDTH, indent);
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
        } else if text.contains("benchmark name  ") && text.contains(" iterations ") {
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
        if let Some((time, unit)) = statistic(line, self.name_width) {
            match table.open.take().unwrap_or(Benchmark { name: None, mean: None }) {
                Benchmark { name, mean: None } => {
                    table.open = Some(Benchmark { name, mean: Some((time.into(), unit.into())) });
                }
                Benchmark { name: Some(name), mean: Some((mean, unit)) } => {
                    self.add(timed(name, &mean, &unit), found)
                }
                Benchmark { name: None, .. } => self.add(damaged(None), found),
            }
            return true;
        }
        if let Some((start, _)) = line.split_once("Benchmark failed (") {
            table.name_lines.push(start.into());
            let name = table.open.take().and_then(|open| open.name);
            let name = name.unwrap_or_else(|| table.take_name(false, self.name_width));
            self.add(Found::failure(Some(name), Status::Failed, line[start.len()..].trim()), found);
            return true;
        }
        let Some((name_end, time)) = first_figures(line, self.name_width) else {
            return table.add_name_line(line);
        };
        table.name_lines.push(line[..name_end].into());
        let name = table.take_name(line.ends_with(' '), self.name_width);
        if !table.is_analysed {
            let one = match time {
                Some((time, unit)) => timed(name, time, unit),
                None => damaged(Some(name)),
            };
            self.add(one, found);
        } else if let Some(earlier) = table.open.replace(Benchmark { name: Some(name), mean: None }) {
            self.add(damaged(earlier.name), found);
        }
        true
    }

    fn close_table(&mut self, found: &mut Vec<Found>) {
        if let Some(open) = self.table.take().and_then(|table| table.open) {
            self.add(damaged(open.name), found);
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
    /// log `is_padded`, as Catch2 wrote it, those are known by not having a space after the name's column. Otherwise
    /// they are known by leaving room for the next word, since Catch2 wraps only a full line.
    fn take_name(&mut self, is_padded: bool, width: usize) -> String {
        let mut name = String::new();
        for line in std::mem::take(&mut self.name_lines).iter().rev() {
            let cell: String = line.chars().take(width).collect();
            let text = cell.trim_end();
            let room = width.saturating_sub(text.chars().count() + 2);
            let is_full = name.split(' ').next().is_some_and(|word| word.is_empty() || word.len() >= room);
            let is_cell =
                if cell.chars().count() == width { cell.ends_with("  ") } else { !is_padded && is_full };
            if is_cell && !text.is_empty() {
                // A word that is too long is broken with a dash.
                name = match text.strip_suffix('-').filter(|_| room == 0) {
                    Some(start) => format!("{start}{name}"),
                    None => format!("{text} {name}"),
                };
            }
        }
        name.trim().into()
    }
}

/// The first time in a line of means or of deviations: three times behind an empty name. A program's own prints may
/// stand before and behind them.
fn statistic(line: &str, name_width: usize) -> Option<(&str, &str)> {
    let (_, figures) = line.split_once(&" ".repeat(name_width))?;
    let words: Vec<&str> = figures.split_whitespace().take(5).collect();
    let [time, unit, low, low_unit, high] = words[..] else { return None };
    (is_time(time, unit) && is_time(low, low_unit) && high.parse::<f64>().is_ok()).then_some((time, unit))
}

/// Where the counts of samples and iterations start in the first line of figures, and the time behind them, unless a
/// program's own print has damaged that.
fn first_figures(line: &str, name_width: usize) -> Option<(usize, Option<(&str, &str)>)> {
    let offset = |word: &str| word.as_ptr().addr() - line.as_ptr().addr();
    let words: Vec<&str> = line.split_whitespace().collect();
    // Figures stand at the right of their wide cells, unlike the numbers in a name or a print.
    let is_count = |word: &str| word.parse::<u64>().is_ok() && line[..offset(word)].ends_with("   ");
    let first = words.windows(2).position(|pair| is_count(pair[0]) && is_count(pair[1]))?;
    let time = match words[first + 2..] {
        [time, unit, ..] if is_time(time, unit) => Some((time, unit)),
        _ => None,
    };
    let start = offset(words[first]);
    (time.is_some() || start >= name_width).then_some((start, time))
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

fn damaged(name: Option<String>) -> Found {
    Found::failure(name, Status::Incomplete, "the lines of a benchmark are cut off or damaged")
}
