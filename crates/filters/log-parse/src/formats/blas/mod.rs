//! hipblaslt-bench and rocblas-bench: a header line and a value line for each result.

mod row;
mod tool;

use std::collections::HashSet;

use records::{Status, field, number};

use super::names::Names;
use super::table::Header;
use crate::parser::{Format, Found, Parse};
use crate::text::is_crash;
use row::Measured;
use tool::Tool;

pub const HIPBLASLT: Format = Format {
    name: "hipblaslt",
    parser: |case| Box::new(Parser::new(Tool::HipBlasLt, case)),
    logged_command: Some(|line| Tool::HipBlasLt.command_in(line)),
    document_keys: &[],
};

pub const ROCBLAS: Format = Format {
    name: "rocblas",
    parser: |case| Box::new(Parser::new(Tool::RocBlas, case)),
    logged_command: Some(|line| Tool::RocBlas.command_in(line)),
    document_keys: &[],
};

struct Parser {
    tool: Tool,
    /// Whether the record around the log names the command.
    has_case: bool,
    /// The last command that the log showed.
    command: Option<String>,
    /// A header that waits for its values, and the candidate's number before it.
    header: Option<(Header, Option<u32>)>,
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
        } else if let Some(header) = self.header_in(line) {
            self.fail_open_header();
            self.header = Some(header);
        } else if self.awaits_outcome() && is_crash(line) {
            self.failures.push(Found::failure(None, Status::Crashed, line));
        } else if !self.take_values(line) {
            return self.tool == Tool::HipBlasLt && self.take_remark(line);
        }
        true
    }

    fn finish(&mut self, found: &mut Vec<Found>) {
        self.fail_open_header();
        let results: Vec<Measured> = self.problems.drain(..).filter_map(outcome).collect();
        let is_named = self.has_case || self.command.is_some();
        // A command with one problem is named by the command alone, which stays the same when a version adds columns.
        let is_single_problem =
            is_named && results.iter().map(|result| &result.problem).collect::<HashSet<_>>().len() == 1;
        let mut names = Names::default();
        let count = results.len();
        for (index, result) in results.into_iter().enumerate() {
            // Without their types, two rows that look alike may be different problems.
            let name = names.of(&result.problem, if result.has_types { 0 } else { index });
            let is_single_problem = is_single_problem && (result.has_types || count == 1);
            let name = Some(name).filter(|_| !is_single_problem);
            found.push(Found {
                command: self.command.clone(),
                name,
                is_single_problem,
                record: result.record,
                program: None,
                identity: None,
            });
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
            has_case: case.is_some(),
            command: None,
            header: None,
            is_winner_next: false,
            problems,
            failures,
        }
    }

    /// Whether a raw log has shown a command, but no result or failure of it. A `drv-run` record has an exit
    /// status instead.
    fn awaits_outcome(&self) -> bool {
        !self.has_case && self.command.is_some() && self.problems.is_empty() && self.failures.is_empty()
    }

    fn header_in(&self, line: &str) -> Option<(Header, Option<u32>)> {
        let numbered = line.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let header = Header::parse(numbered.map_or(line, |(_, rest)| rest.trim_start_matches(':')), &["us"])?;
        let has = |start: &str| header.names.iter().any(|name| name.to_lowercase().starts_with(start));
        // A function that counts neither flops nor bytes has no column with the tool's name.
        let is_ours = match self.tool {
            Tool::HipBlasLt => has("hipblaslt-"),
            Tool::RocBlas => has("rocblas-") || (!has("hipblaslt-") && (has("incx") || has("lda"))),
        };
        is_ours.then(|| (header, numbered.and_then(|(number, _)| number.parse().ok())))
    }

    fn take_values(&mut self, line: &str) -> bool {
        let Some((header, number)) = &self.header else { return false };
        let Some(row) = header.row(line).filter(|_| !line.starts_with("rocBLAS ")) else { return false };
        if let Some(damage) = row.damage() {
            self.failures.push(damage);
        } else {
            let new = Measured::new(self.tool, &row, *number, std::mem::take(&mut self.is_winner_next));
            let follows = |last: &Measured| {
                last.problem == new.problem && !last.is_winner && (new.is_winner || last.number < new.number)
            };
            match self.problems.last_mut().filter(|candidates| candidates.last().is_some_and(follows)) {
                Some(candidates) => candidates.push(new),
                None => self.problems.push(vec![new]),
            }
        }
        self.header = None;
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

    fn fail_open_header(&mut self) {
        if self.header.take().is_some() {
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
