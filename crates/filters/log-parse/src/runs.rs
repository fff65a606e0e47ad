//! Input that holds `drv-run`'s records, each with the log of one run.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use input::{Input, Line};
use records::{Record, Status, field, number};

use crate::parser::Found;

/// A `drv-run` record whose results have yet to be read.
pub struct Run<'a> {
    /// The command line, which tells some parsers what was measured.
    pub command: Option<&'a str>,
    /// How long the command took, if it succeeded.
    seconds: Option<&'a str>,
}

impl<'a> Run<'a> {
    /// The run in `record`, or `None` if the record is a measurement already.
    pub fn of(record: &'a Record) -> Option<Self> {
        let has = |name| record.get(name).is_some();
        if has(field::TIME_MS) || ![field::LOG, field::LOG_FILE, field::SECONDS].into_iter().any(has) {
            return None;
        }
        Some(Self {
            command: record.text(field::COMMAND).or(record.text(field::CASE)),
            seconds: record.text(field::SECONDS).filter(|_| record.status() == Status::Ok),
        })
    }

    /// How long the command took, as its result.
    pub fn duration(&self) -> Option<Found> {
        let mut record = Record::default();
        record.set_number(field::TIME_MS, number::shift(self.seconds?, 3)?);
        Some(Found { record, ..Found::default() })
    }
}

/// The log of a `drv-run` record.
pub fn log_of(run: &Record) -> Result<Input<'_>> {
    match (run.text(field::LOG), run.text(field::LOG_FILE)) {
        (None, Some(path)) => Input::open(&cli::paths::from_text(path)),
        (log, _) => {
            let case = cli::excerpt(run.text(field::CASE).unwrap_or("a run"), 200);
            Ok(Input::buffered(format!("the log of {case}"), log.unwrap_or_default().as_bytes()))
        }
    }
}

/// Writes `log` into `folder` and gives its path. Equal logs share a file, so a replayed run adds none.
pub fn keep_log(log: &str, folder: &Path) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    log.hash(&mut hasher);
    let path = folder.join(format!("run-{:016x}.log", hasher.finish()));
    let written = fs::create_dir_all(folder).and_then(|()| fs::write(&path, log));
    written.with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}

/// Whether `input` holds records rather than a raw log, by its first few lines.
pub fn holds_records(input: &mut Input<'_>) -> Result<bool> {
    const LOOK_AHEAD: usize = 4;
    const MOST_COMMENTS: usize = 100_000;
    if starts_with_long_document(input)? {
        return Ok(false);
    }
    let mut head: Vec<Line> = Vec::new();
    let mut line = Line::default();
    let (mut is_records, mut with_text) = (false, 0);
    while !is_records && with_text < LOOK_AHEAD && head.len() < MOST_COMMENTS && input.read(&mut line)? {
        if !line.is_blank_or_comment() {
            is_records = records::is_record_start(line.content());
            with_text += 1;
        }
        head.push(std::mem::take(&mut line));
    }
    if with_text == 0 && head.len() < MOST_COMMENTS {
        bail!("{}: the input is empty", input.name());
    }
    input.unread(head.into_iter());
    Ok(is_records)
}

/// Whether the first line is a tool's JSON document, which may be longer than any line can be.
fn starts_with_long_document(input: &mut Input<'_>) -> Result<bool> {
    const SEARCHED: usize = 4 << 20;
    let search = |attempt: &mut input::Attempt<'_, '_>| {
        let mut start = Vec::new();
        // An error is met again when the input is read.
        let _ = BufReader::new(attempt.take(SEARCHED as u64)).read_until(b'\n', &mut start);
        // Within a record's log these keys would have their quotes escaped.
        let has = |key: &[u8]| memchr::memmem::find(&start, key).is_some();
        (start.len() == SEARCHED && (has(b"\"traceEvents\"") || has(b"\"benchmarks\"")), true)
    };
    let is_document =
        |start: &[u8]| start.starts_with(b"{") && !start.starts_with(b"{\"case\"") && !start.contains(&b'\n');
    Ok(input.attempt(is_document, search)?.unwrap_or(false))
}
