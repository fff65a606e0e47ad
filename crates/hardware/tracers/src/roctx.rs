//! Which calls of the HIP runtime were made inside a ROCTx range, from rocprofv3's tables of one process.

use std::path::Path;

use anyhow::Result;
use input::{Input, Line};
use records::{Reader, Record};

const MESSAGE: &str = "Function";
const START: &str = "Start_Timestamp";
const END: &str = "End_Timestamp";

/// Calls with consecutive correlation ids that lie on the same side of the range.
struct Run {
    first: u64,
    last: u64,
    is_inside: bool,
}

/// The calls of one process. They are kept as runs, so that memory does not grow with each launch.
pub struct Calls(Vec<Run>);

impl Calls {
    /// Reads the two tables, or gives `None` if the range `name` never occurred.
    pub fn read(markers: &Path, calls: &Path, name: &str) -> Result<Option<Self>> {
        let spans = spans(markers, name)?;
        if spans.is_empty() {
            return Ok(None);
        }
        let mut runs: Vec<Run> = Vec::new();
        let (mut reader, mut row) = (Reader::new(Input::open(calls)?)?, Record::default());
        while reader.read(&mut row)? {
            let (id, time) = (integer(&reader, &row, "Correlation_Id")?, integer(&reader, &row, START)?);
            let begun = spans.partition_point(|&(start, _)| start <= time);
            let is_inside = spans[..begun].last().is_some_and(|&(_, end)| time <= end);
            match runs.last_mut() {
                Some(run) if run.is_inside == is_inside && id.checked_sub(1) == Some(run.last) => {
                    run.last = id
                }
                _ => runs.push(Run { first: id, last: id, is_inside }),
            }
        }
        runs.sort_by_key(|run| run.first);
        Ok(Some(Self(runs)))
    }

    /// Whether the call with this correlation id was inside the range, if there is such a call.
    pub fn is_inside(&self, id: u64) -> Option<bool> {
        let run = self.0[..self.0.partition_point(|run| run.first <= id)].last()?;
        (id <= run.last).then_some(run.is_inside)
    }
}

/// The times when a range of this name was open, in order and without overlaps.
fn spans(markers: &Path, name: &str) -> Result<Vec<(u64, u64)>> {
    let mut spans = Vec::new();
    // A process without markers gets no table.
    if !markers.exists() {
        return Ok(spans);
    }
    let (mut input, mut line) = (Input::open(markers)?, Line::default());
    input.read(&mut line)?;
    let header = records::split_row(line.content(), b',');
    let columns: Vec<&String> = header.iter().skip_while(|column| *column != MESSAGE).skip(1).collect();
    // rocprofv3 does not double the quotes in a message, so the table is no valid CSV and cannot be split.
    let wanted = [name.to_owned(), name.replace('"', "\"\"")].map(|text| format!("\"{text}\","));
    while input.read(&mut line)? {
        let text = String::from_utf8_lossy(line.content());
        let Some((_domain, rest)) = text.split_once(',') else { continue };
        let numbers = wanted.iter().find_map(|start| rest.strip_prefix(start));
        let Some(numbers) = numbers.filter(|numbers| !numbers.contains('"')) else { continue };
        let time = |column: &str| {
            let cell = columns.iter().zip(numbers.split(',')).find(|(own, _)| **own == column);
            let time = cell.and_then(|(_, cell)| cell.parse::<u64>().ok());
            time.ok_or_else(|| input.error(line.number, format!("{column} is not a whole number")))
        };
        spans.push((time(START)?, time(END)?));
    }
    spans.sort_unstable();
    spans.dedup_by(|later, earlier| {
        let overlaps = later.0 <= earlier.1;
        if overlaps {
            earlier.1 = earlier.1.max(later.1);
        }
        overlaps
    });
    Ok(spans)
}

fn integer(reader: &Reader<'_>, row: &Record, column: &str) -> Result<u64> {
    let value = row.text(column).and_then(|text| text.parse().ok());
    value.ok_or_else(|| reader.error(format!("{column} is not a whole number")))
}
