//! hipblaslt-bench and rocblas-bench: a header line, and a row of values for each result.

mod row;
mod table;
mod tolerance;
mod tool;

use std::collections::HashSet;

use records::{Status, field, number};

use crate::identity::Namesakes;
use crate::parser::{Format, Found, Parse};
use crate::text::is_crash;
use row::Measured;
use table::{Place, Table};
use tool::Tool;

pub const HIPBLASLT: Format = Format {
    name: "hipblaslt",
    clues: &["hipblaslt-", "NO solution found"],
    parser: |case| Box::new(Parser::new(Tool::HipBlasLt, case)),
    logged_command: Some(|line| Tool::HipBlasLt.command_in(line)),
    document_keys: &[],
};

pub const ROCBLAS: Format = Format {
    name: "rocblas",
    clues: &["rocblas-", "incx", "lda"],
    parser: |case| Box::new(Parser::new(Tool::RocBlas, case)),
    logged_command: Some(|line| Tool::RocBlas.command_in(line)),
    document_keys: &[],
};

struct Parser {
    tool: Tool,
    /// The command that the record around the log names.
    case: Option<String>,
    /// The last command that the log showed.
    command: Option<String>,
    table: Option<Table>,
    /// The line on which rocblas-bench's `--test` reported that the next row's result is wrong.
    failed_check: Option<String>,
    is_winner_next: bool,
    /// The candidates of each problem of this command.
    problems: Vec<Vec<Measured>>,
    failures: Vec<Found>,
}

impl Parse for Parser {
    fn line(&mut self, line: &str, found: &mut Vec<Found>) -> bool {
        let line = line.trim();
        if let Some(command) = self.tool.command_in(line) {
            self.finish(found);
            self.command = Some(command.key);
        } else if let Some(table) = Table::starting_at(self.tool, line) {
            self.close_table();
            self.table = Some(table);
        } else if self.tool == Tool::RocBlas && line.ends_with(": Failure") && line.contains(".hpp:") {
            self.failed_check = Some(format!("verification failed: {line}"));
        } else if self.awaits_outcome() && is_crash(line) {
            self.failures.push(Found::failure(None, Status::Crashed, line));
        } else if !(self.take_values(line) || (self.tool == Tool::HipBlasLt && self.take_remark(line))) {
            if let Some(table) = &mut self.table
                && table.place == Place::AfterRow
                && !line.is_empty()
            {
                table.place = Place::AfterText;
            }
            return false;
        }
        true
    }

    fn finish(&mut self, found: &mut Vec<Found>) {
        self.close_table();
        let results: Vec<Measured> = self.problems.drain(..).filter_map(outcome).collect();
        let is_named = self.case.is_some() || self.command.is_some();
        // A command with one problem is named by the command alone, which stays the same when a version adds columns.
        let is_single_problem =
            is_named && results.iter().map(|result| &result.problem).collect::<HashSet<_>>().len() == 1;
        let mut namesakes = Namesakes::default();
        let count = results.len();
        for (index, result) in results.into_iter().enumerate() {
            let is_single_problem = is_single_problem && (result.has_types || count == 1);
            let one = Found {
                command: self.command.clone(),
                name: Some(result.problem).filter(|_| !is_single_problem),
                is_single_problem,
                record: result.record,
                ..Found::default()
            };
            // Without their types, two rows that look alike may be different problems.
            let place = if result.has_types { 0 } else { index + 1 };
            found.push(namesakes.check(one, place, "give each problem a command of its own"));
        }
        found.extend(
            self.failures.drain(..).map(|failure| Found { command: self.command.clone(), ..failure }),
        );
    }
}

impl Parser {
    fn new(tool: Tool, case: Option<&str>) -> Self {
        let problems = Vec::new();
        let failures = Vec::new();
        Self {
            tool,
            case: case.map(str::to_owned),
            command: None,
            table: None,
            failed_check: None,
            is_winner_next: false,
            problems,
            failures,
        }
    }

    /// Whether a raw log has shown a command, but no result or failure of it. A `drv-run` record has an exit
    /// status instead.
    fn awaits_outcome(&self) -> bool {
        self.case.is_none() && self.command.is_some() && self.problems.is_empty() && self.failures.is_empty()
    }

    fn take_values(&mut self, line: &str) -> bool {
        let Some(table) = &mut self.table else { return false };
        let Some(row) = table.row(line) else { return false };
        if let Some(damage) = row.damage() {
            self.failures.push(damage);
        } else {
            let command = self.command.as_deref().or(self.case.as_deref()).unwrap_or_default();
            let mut new = Measured::new(
                self.tool,
                &row,
                command,
                table.number,
                std::mem::take(&mut self.is_winner_next),
            );
            if let Some(reason) = self.failed_check.take() {
                new.record.fail(Status::Wrong, &reason);
            }
            new.hold_to(self.tool, command);
            let follows = |last: &Measured| {
                last.problem == new.problem && !last.is_winner && (new.is_winner || last.number < new.number)
            };
            match self.problems.last_mut().filter(|candidates| candidates.last().is_some_and(follows)) {
                Some(candidates) => candidates.push(new),
                None => self.problems.push(vec![new]),
            }
        }
        table.place = Place::AfterRow;
        true
    }

    fn take_remark(&mut self, line: &str) -> bool {
        let Some((label, value)) = line.split_once(':') else { return false };
        let last = self.problems.last_mut().and_then(|candidates| candidates.last_mut());
        match (label, last) {
            ("Winner", _) if value.is_empty() => self.is_winner_next = true,
            ("--Solution index", Some(last)) => last.record.set_number(field::SOLVER_ID, value),
            ("--Solution name", Some(last)) => last.record.set_text(field::SOLVER_NAME, value.trim()),
            ("--kernel name", Some(last)) => last.record.set_text("kernel_name", value.trim()),
            _ if line.starts_with("error: NO solution found") => {
                self.failures.push(Found::failure(None, Status::Failed, line))
            }
            _ => return false,
        }
        true
    }

    fn close_table(&mut self) {
        if self.table.take().is_some_and(|table| table.place == Place::BeforeRows) {
            self.failures.push(Found::failure(None, Status::Incomplete, "a header has no line of values"));
        }
    }
}

/// The result of a search: its winner row, or its fastest candidate if the search was cut short.
fn outcome(mut candidates: Vec<Measured>) -> Option<Measured> {
    if candidates.len() == 1 || candidates.last()?.is_winner {
        return candidates.pop();
    }
    let time = |one: &Measured| {
        let time = one.record.text(field::TIME_MS).and_then(number::to_f64);
        time.filter(|_| one.record.status() == Status::Ok).unwrap_or(f64::MAX)
    };
    let mut fastest = candidates.into_iter().min_by(|a, b| time(a).total_cmp(&time(b)))?;
    fastest
        .record
        .set_text(field::WARNING, "a search printed no winner; its fastest candidate so far was taken");
    Some(fastest)
}
