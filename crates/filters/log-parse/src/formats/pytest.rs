//! pytest-benchmark's JSON and console. A test is one sample, its mean: its rounds share a process, and so understate
//! the noise.

use records::{Record, Status, field};
use serde_json::Value;

use super::printed::Printed;
use super::saved::Saved;
use super::table::Row;
use super::units;
use crate::identity::Namesakes;
use crate::json::{Benchmarks, is_cut};
use crate::parser::{Format, Found, Parse};
use crate::text::text;

pub const FORMAT: Format =
    Format::json::<Parser>("pytest-benchmark", &["Name (time in "], &["machine_info", "benchmarks"]);

/// The first of these that was printed is the time.
const STATISTICS: [&str; 3] = ["mean", "median", "min"];

#[derive(Default)]
pub struct Parser {
    /// The group and the number of tests in the latest title.
    title: Option<(String, usize)>,
    table: Option<Table>,
    /// The console's results wait for the end of the log. A test can still fail below its row, and JSON with more
    /// digits and full names may replace them.
    console: Vec<Found>,
    /// The number of runs of pytest that have ended.
    runs: usize,
    /// The results of the JSON wait too, since only the console says which tests failed.
    exact: Vec<Found>,
    saved: Saved,
    has_cut_document: bool,
}

struct Table {
    header: Printed,
    unit: String,
    group: String,
    /// How many rows are still to come, if the title is there.
    rows_left: Option<usize>,
}

impl Parse for Parser {
    fn line(&mut self, line: &str, _: &mut Vec<Found>) -> bool {
        let line = line.trim_start();
        if let Some(title) = title(line) {
            self.close_table();
            self.title = Some(title);
        } else if let Some((unit, _)) =
            line.strip_prefix("Name (time in ").and_then(|rest| rest.split_once(')'))
        {
            self.close_table();
            let (group, rows_left) = self.title.take().unzip();
            let header = Printed::header(line, &[]).map(|header| header.with_text_in(0));
            self.table = header.map(|header| Table {
                header,
                unit: unit.into(),
                group: group.unwrap_or_default(),
                rows_left,
            });
        } else if let Some((test, reason)) = failure(line).filter(|_| !self.console.is_empty()) {
            self.fail(test, reason);
        } else if line.starts_with("Legend:") {
            self.close_table();
            self.runs += 1;
        } else {
            let Some(one) = self.table.as_mut().and_then(|table| table.read(line)) else { return false };
            self.console.push(Found { process: Some(self.runs), ..one });
        }
        true
    }

    fn benchmarks(&mut self, document: &Value, tests: &mut Benchmarks, _: &mut Vec<Found>) {
        let is_test = |test: &Value| test["stats"].is_object() && !is_cut(test);
        if document["machine_info"].is_null() && !tests.iter().any(|test| is_test(&test)) {
            return;
        }
        let mut namesakes = Namesakes::default();
        for (index, test) in tests.iter().filter(is_test).enumerate() {
            let mut record = record(|statistic| text(&test["stats"][statistic]), "s");
            units::set_text(&mut record, field::HOST, document["machine_info"]["node"].as_str());
            let name = text(test.get("fullname").unwrap_or(&test["name"]));
            self.saved.add(bare_name(&name), &record, &[field::TIME_MS, "median_ms", "min_ms"]);
            self.exact.push(namesakes.check(
                Found::named(name, record),
                index,
                "give one of the tests another name",
            ));
        }
        self.has_cut_document |= is_cut(document);
    }

    fn finish(&mut self, found: &mut Vec<Found>) {
        self.close_table();
        // With --benchmark-compare, a table also has the rows of stored runs.
        let is_compared = self.console.iter().any(|one| one.options.get("source") == Some("NOW"));
        self.console
            .retain(|one| !is_compared || one.options.get("source").is_none_or(|source| source == "NOW"));
        self.merge_rows_into_exact();
        found.append(&mut self.exact);
        if self.has_cut_document {
            found.push(Found::cut_off());
        }
        for run in self.console.chunk_by(|a, b| a.process == b.process) {
            let mut namesakes = Namesakes::default();
            for (index, one) in run.iter().enumerate() {
                found.push(namesakes.check(one.clone(), index, "give pytest --benchmark-name=long"));
            }
        }
    }
}

impl Parser {
    /// Drops each row whose result the JSON has too, and gives that result the row's failure.
    fn merge_rows_into_exact(&mut self) {
        self.console.retain(|row| {
            let name = bare_name(row.name.as_deref().unwrap_or_default());
            let Some(number) = self.saved.take(name, &row.record) else { return true };
            if let Some(reason) = row.record.text(field::ERROR) {
                self.exact[number].record.fail(row.record.status(), reason);
            }
            false
        });
    }

    fn close_table(&mut self) {
        if let Some(missing @ 1..) = self.table.take().and_then(|table| table.rows_left) {
            let reason = format!("a table lacks {missing} of its rows");
            self.console.push(Found {
                process: Some(self.runs),
                ..Found::failure(None, Status::Incomplete, &reason)
            });
        }
    }

    /// A test that fails after its benchmark has a row. The table has its full name, or only the function's.
    fn fail(&mut self, test: &str, reason: &str) {
        let short = function_name(test);
        let run = self.console.last().and_then(|one| one.process);
        let is_its_row =
            |one: &&mut Found| one.process == run && [Some(test), Some(short)].contains(&one.name.as_deref());
        let mut rows = self.console.iter_mut().filter(is_its_row).peekable();
        if rows.peek().is_none() {
            return self
                .console
                .push(Found { process: run, ..Found::failure(Some(short.into()), Status::Failed, reason) });
        }
        for row in rows {
            row.record.fail(Status::Failed, reason);
        }
    }
}

impl Table {
    fn read(&mut self, line: &str) -> Option<Found> {
        let row = self.header.row(line).filter(|_| self.rows_left != Some(0))?;
        // A figure has four decimals, and other output among the rows is passed over.
        let has_figure =
            |cell: &String| figure(cell).split_once('.').is_some_and(|(_, decimals)| decimals.len() == 4);
        if !row.cells[1..].iter().any(has_figure) {
            return None;
        }
        self.rows_left = self.rows_left.map(|left| left - 1);
        Some(row.damage().unwrap_or_else(|| self.result(&row)))
    }

    fn result(&self, row: &Row<'_>) -> Found {
        let is_source = |source: &str| {
            source == "NOW"
                || source.split('_').next().is_some_and(|id| id.len() == 4 && id.parse::<u16>().is_ok())
        };
        let marked = row.cells[0].strip_suffix(')').and_then(|name| name.rsplit_once(" ("));
        let (name, source) = marked.filter(|(_, source)| is_source(source)).unwrap_or((&row.cells[0], ""));
        let options = [("group", self.group.as_str()), ("source", source)].into_iter().collect();
        Found { options, ..Found::named(name, record(|statistic| figure(row.get(statistic)), &self.unit)) }
    }
}

/// `test_a[1]` of `file.py::Class::test_a[1]`.
fn function_name(test: &str) -> &str {
    let path_end = test.find('[').unwrap_or(test.len());
    &test[test[..path_end].rfind("::").map_or(0, |at| at + 2)..]
}

/// What is left of a test's name under any `--benchmark-name`.
fn bare_name(test: &str) -> &str {
    function_name(test).trim_start_matches("test_")
}

/// The number in a cell such as `1,764.4520 (>1000.0)`. Python always groups thousands with a comma.
fn figure(cell: &str) -> String {
    cell.split(' ').next().unwrap_or_default().replace(',', "")
}

fn record(statistic: impl Fn(&str) -> String, unit: &str) -> Record {
    let mut record = Record::default();
    let time = STATISTICS.into_iter().find(|name| !statistic(name).is_empty()).unwrap_or(STATISTICS[0]);
    units::set_time(&mut record, field::TIME_MS, &statistic(time), unit);
    for name in &STATISTICS[1..] {
        units::set_other_time(&mut record, &format!("{name}_ms"), &statistic(name), unit);
    }
    record
}

/// The group and the count in `--- benchmark 'group': 4 tests ---`.
fn title(line: &str) -> Option<(String, usize)> {
    let (_, title) = line.trim_end().strip_suffix('-')?.split_once("- benchmark")?;
    let (group, count) = title.rsplit_once(": ")?;
    Some((group.trim().trim_matches('\'').into(), count.split(' ').next()?.parse().ok()?))
}

/// The test and the reason in `FAILED file.py::test - reason`.
fn failure(line: &str) -> Option<(&str, &str)> {
    let rest = line
        .strip_prefix("FAILED ")
        .or_else(|| line.strip_prefix("ERROR "))
        .filter(|rest| rest.contains("::"))?;
    Some(rest.trim_end().split_once(" - ").unwrap_or((rest.trim_end(), "the test failed")))
}
