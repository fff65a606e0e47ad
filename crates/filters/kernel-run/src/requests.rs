//! The work that the command line and standard input ask for, as a record for each run.

use std::collections::VecDeque;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::Result;
use input::{COMMAND_LIMIT, Input, Line};
use records::{BadRecord, Reader, Record, field};

use crate::args::Args;
use crate::info;

const PATH_LIMIT: usize = 4096;

/// Yields an error for a line that is no request, and goes on.
pub struct Requests {
    cases: Vec<String>,
    /// Whether `cases` have been run, with some defines or with none.
    are_cases_done: bool,
    input: Option<Input<'static>>,
    /// Takes the input's place once that has begun with a CSV's header.
    table: Option<Reader<'static>>,
    has_begun: bool,
    ready: VecDeque<Record>,
}

impl Requests {
    pub fn new(args: &Args) -> Self {
        let (dashes, cases): (Vec<String>, Vec<String>) =
            args.cases.iter().map(cli::paths::to_text).partition(|path| path == "-");
        let has_defines = !args.cases.iter().all(|path| info::is_case(path));
        let is_read = cases.is_empty() || !dashes.is_empty() || (has_defines && !io::stdin().is_terminal());
        let input = is_read.then(|| Input::stdin().with_limit(COMMAND_LIMIT));
        Self { cases, are_cases_done: false, input, table: None, has_begun: false, ready: VecDeque::new() }
    }

    /// The lines of standard input and nothing else, each for `case` if that is given.
    pub fn of_stdin(case: Option<String>) -> Self {
        Self {
            cases: case.into_iter().collect(),
            are_cases_done: true,
            input: Some(Input::stdin().with_limit(COMMAND_LIMIT)),
            table: None,
            has_begun: false,
            ready: VecDeque::new(),
        }
    }

    fn queue_cases(&mut self, fields: &Record) {
        self.ready.extend(self.cases.iter().map(|case| request(case, fields)));
        self.are_cases_done = true;
    }

    /// Queues what the next line asks for. It returns false at the end of the input.
    fn read(&mut self) -> Result<bool> {
        if let Some(table) = self.table.take() {
            return self.read_row(table);
        }
        let mut line = Line::default();
        let Some(mut input) = self.input.take() else { return Ok(false) };
        let are_cases_waiting = !self.are_cases_done && !self.cases.is_empty();
        let _reminder = if are_cases_waiting { Some(remind_of_stdin()) } else { None };
        if !input.read(&mut line)? {
            return Ok(false);
        }
        let is_first = !self.has_begun && !line.is_blank_or_comment();
        self.has_begun |= is_first;
        if is_first && is_header(line.content()) {
            input.unread([line].into_iter());
            self.are_cases_done = true;
            return self.read_row(Reader::new(input)?);
        }
        let queued =
            if line.is_blank_or_comment() { Ok(()) } else { self.queue(line.content().trim_ascii()) };
        let input = self.input.insert(input);
        queued.map(|()| true).map_err(|cause| input.error(line.number, cause))
    }

    fn read_row(&mut self, mut table: Reader<'static>) -> Result<bool> {
        let mut fields = Record::default();
        let read = match table.read(&mut fields) {
            Ok(true) => self.queue_fields(&fields).map(|()| true).map_err(|cause| table.error(cause)),
            end => end,
        };
        let may_have_more = match &read {
            Ok(has_row) => *has_row,
            Err(error) => error.is::<BadRecord>(),
        };
        if may_have_more {
            self.table = Some(table);
        }
        read
    }

    fn queue(&mut self, line: &[u8]) -> Result<(), String> {
        let mut fields = Record::default();
        if !line.starts_with(b"{") {
            if line.len() > PATH_LIMIT {
                return Err(format!(
                    "the line is no record, and longer than a path's limit of {PATH_LIMIT} bytes"
                ));
            }
            if !self.are_cases_done {
                self.queue_cases(&fields);
            }
            self.ready.push_back(request(&cli::paths::bytes_to_text(line), &fields));
            return Ok(());
        }
        // A run with the default defines must never stand in for a line that could not be read.
        self.are_cases_done = true;
        records::parse_json(line, &mut fields)?;
        self.queue_fields(&fields)
    }

    fn queue_fields(&mut self, fields: &Record) -> Result<(), String> {
        if self.cases.is_empty() {
            let case = fields.text(field::CASE).ok_or("the record has no \"case\", and no CASE is given")?;
            self.ready.push_back(request(case, fields));
        }
        self.queue_cases(fields);
        Ok(())
    }
}

impl Iterator for Requests {
    type Item = Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() {
            match self.read() {
                Ok(true) => {}
                Ok(false) if self.are_cases_done => return None,
                Ok(false) => self.queue_cases(&Record::default()),
                Err(error) => return Some(Err(error)),
            }
        }
        self.ready.pop_front().map(Ok)
    }
}

/// Whether the line is names of columns, and not a path.
fn is_header(line: &[u8]) -> bool {
    let is_of_names = |line: &str| {
        line.chars().all(|character| character.is_ascii_alphanumeric() || "_,;\t \"".contains(character))
    };
    str::from_utf8(line).is_ok_and(|line| is_of_names(line) && !Path::new(line.trim()).exists())
}

fn request(case: &str, fields: &Record) -> Record {
    let mut record = Record::default();
    record.set_text(field::CASE, case);
    record.fill_from(fields);
    record
}

/// Says what we are waiting for, unless the result is dropped soon.
fn remind_of_stdin() -> mpsc::Sender<()> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        if receiver.recv_timeout(Duration::from_secs(3)) == Err(RecvTimeoutError::Timeout) {
            cli::note!("waiting for defines on standard input; if none will come, add </dev/null");
        }
    });
    sender
}
