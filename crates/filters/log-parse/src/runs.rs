//! Input that holds `drv-run`'s records, each with the log of one run.

use std::path::Path;

use anyhow::{Result, bail};
use input::{Input, Line};
use records::{Record, field};

/// The log of a `drv-run` record.
pub fn log_of(run: &Record) -> Result<Input<'_>> {
    match (run.text(field::LOG), run.text(field::LOG_FILE)) {
        (None, Some(path)) => Input::open(Path::new(path)),
        (log, _) => {
            let case = cli::excerpt(run.text(field::CASE).unwrap_or("a run"), 200);
            Ok(Input::buffered(format!("the log of {case}"), log.unwrap_or_default().as_bytes()))
        }
    }
}

/// Whether `input` holds records rather than a raw log, by its first few lines.
pub fn holds_records(input: &mut Input<'_>) -> Result<bool> {
    const LOOK_AHEAD: usize = 4;
    let mut head: Vec<Line> = Vec::new();
    let mut line = Line::default();
    let mut is_records = false;
    while !is_records && head.len() < LOOK_AHEAD && input.read(&mut line)? {
        if !line.is_blank_or_comment() {
            is_records = records::is_record_start(line.content());
            head.push(std::mem::take(&mut line));
        }
    }
    if head.is_empty() {
        bail!("{}: the input is empty", input.name());
    }
    input.unread(head.into_iter());
    Ok(is_records)
}
