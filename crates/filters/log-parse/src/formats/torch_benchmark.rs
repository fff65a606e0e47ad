//! What `torch.utils.benchmark` prints: a `Measurement`, or the table of a `Compare`.

use records::Status;

use super::units;
use crate::parser::{Format, Found, Parse};
use crate::text::{indent_of, without_margin};

pub const FORMAT: Format = Format::text::<Parser>("torch-benchmark", &["torch.utils.benchmark", "\n[-"]);

/// A measurement's statement can have this many lines before its time.
const MOST_TITLE_LINES: usize = 200;

#[derive(Default)]
pub struct Parser {
    /// The lines of the measurement that is being printed.
    measurement: Option<Vec<String>>,
    table: Option<Table>,
    /// How far the first line of either is indented.
    margin: usize,
}

#[derive(Default)]
struct Table {
    label: String,
    columns: Vec<String>,
    threads: String,
    /// The environment, such as `(new)`, which is printed only in the first row that has it.
    environment: String,
    /// Each name and time. The unit comes below the table.
    times: Vec<(String, String)>,
}

impl Parse for Parser {
    fn line(&mut self, line: &str, found: &mut Vec<Found>) -> bool {
        let indent = indent_of(line);
        let line = without_margin(line, self.margin);
        if line.contains("<torch.utils.benchmark.utils.common.Measurement object at ") {
            self.finish(found);
            self.margin = indent;
            self.measurement = Some(Vec::new());
        } else if let Some(label) =
            line.trim_start().strip_prefix("[-").and_then(|rest| rest.trim_end().strip_suffix("-]"))
        {
            self.finish(found);
            self.margin = indent;
            self.table = Some(Table { label: label.trim_matches('-').trim().into(), ..Table::default() });
        } else if let Some(lines) = &mut self.measurement {
            let is_last = line.starts_with("  ") && line.contains(" measurement") && line.contains(" thread");
            lines.push(line.trim_end().into());
            if is_last {
                found.push(measurement(lines));
                self.measurement = None;
            } else if lines.len() > MOST_TITLE_LINES {
                self.finish(found);
            }
        } else if let Some(table) = self.table.take_if(|_| line.starts_with("Times are in ")) {
            let unit = line.rsplit('(').next().unwrap_or_default().trim_end_matches([')', '.', ' ']);
            found.extend(table.times.into_iter().map(|(name, time)| timed(name, &time, unit)));
        } else {
            return self.table.as_mut().is_some_and(|table| table.line(line));
        }
        true
    }

    fn finish(&mut self, found: &mut Vec<Found>) {
        let has_times = self.table.take().is_some_and(|table| !table.times.is_empty());
        if self.measurement.take().is_some() || has_times {
            found.push(Found::failure(None, Status::Incomplete, "a measurement or its table is cut off"));
        }
    }
}

impl Table {
    fn line(&mut self, line: &str) -> bool {
        if let Some((threads, _)) = line.split_once(" threads: -") {
            self.threads = threads.trim().into();
            return true;
        }
        let Some((row, cells)) = line.split_once('|') else { return false };
        let cells = cells.split('|').map(str::trim);
        if self.threads.is_empty() {
            self.columns = cells.map(str::to_owned).collect();
            return true;
        }
        let mut row = row.trim();
        if let Some((environment, rest)) = row.split_once(")  ").filter(|_| row.starts_with('(')) {
            self.environment = format!("{environment})");
            row = rest.trim();
        }
        for (column, cell) in self.columns.iter().zip(cells) {
            // A warning such as `(! 20%)` may follow the time.
            if let Some(time) = cell.split_whitespace().next() {
                let title = format!("{}: {row} {column} {}", self.label, self.environment);
                self.times.push((with_threads(&title, &self.threads), time.into()));
            }
        }
        true
    }
}

/// The lines are a title, perhaps a description and a set-up, the figures, and last the counts.
fn measurement(lines: &[String]) -> Found {
    let time_in = |line: &String| {
        let figure = line.strip_prefix("  ")?.trim_start_matches("Median:");
        let [time, unit] = figure.split_whitespace().collect::<Vec<_>>()[..] else { return None };
        units::time_power(unit).map(|_| (time.to_owned(), unit.to_owned()))
    };
    let Some((position, (time, unit))) =
        lines.iter().enumerate().rev().find_map(|(index, line)| Some((index, time_in(line)?)))
    else {
        return Found::failure(None, Status::Incomplete, "a measurement has no time");
    };
    let title: Vec<&str> = lines[..position]
        .iter()
        .map(|line| line.trim())
        .take_while(|line| !line.starts_with("setup:"))
        .collect();
    let threads = lines[lines.len() - 1].rsplit(", ").next().and_then(|count| count.split(' ').next());
    timed(with_threads(&title.join(" "), threads.unwrap_or("1")), &time, &unit)
}

fn with_threads(title: &str, threads: &str) -> String {
    let title = title.split_whitespace().collect::<Vec<_>>().join(" ");
    if threads == "1" { title } else { format!("{title} threads={threads}") }
}

fn timed(name: String, time: &str, unit: &str) -> Found {
    // A script often prints each measurement and then the table of all, which are no two samples.
    Found { process: Some(0), ..Found::timed(name, time, unit) }
}
