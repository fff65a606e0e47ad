//! Finds where the records of an input start, and how they are written.

use anyhow::Result;
use input::{Input, Line};

use super::cells::Cells;
use super::{HEADER_LIMIT, parse_json};
use crate::{Record, field, number};

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// How many lines may stand above the header.
const TITLE_LIMIT: usize = 20;

#[derive(Clone, Copy)]
pub enum Layout {
    JsonLines,
    Csv { delimiter: u8 },
}

/// Whether `line` can only be the start of records: a JSON object with `case`, or a header with it.
pub fn is_record_start(line: &[u8]) -> bool {
    let mut record = Record::default();
    match parse_json(line, &mut record) {
        Ok(()) => record.get(field::CASE).is_some(),
        Err(_) => case_header(line).is_some_and(|delimiter| Cells::of_line(line, delimiter).len() > 1),
    }
}

/// Whether `cell`, in a header, names the case column.
pub fn names_case(cell: &str) -> bool {
    field::same_name(cell, field::CASE) || field::same_name(cell, field::MIOPEN_ALIASES[0].0)
}

/// Leaves `input` at its header or first record.
pub fn detect(input: &mut Input<'_>) -> Result<Layout> {
    let mut head: Vec<Line> = Vec::new();
    let mut filled: Vec<usize> = Vec::new();
    let mut line = Line::default();
    let mut found = None;
    while found.is_none() && filled.len() <= TITLE_LIMIT && input.read(&mut line)? {
        let content = line.content().trim_ascii();
        let is_filler = content.iter().all(|byte| DELIMITERS.contains(byte)) || content.starts_with(b"sep=");
        if !is_filler && !line.is_blank_or_comment() {
            found = certain_layout(content, filled.is_empty()).map(|layout| (filled.len(), layout));
            filled.push(head.len());
        }
        if !filled.is_empty() {
            head.push(std::mem::take(&mut line));
        }
    }
    let lines: Vec<&Line> = filled.iter().map(|&index| &head[index]).collect();
    let (start, layout) = found.unwrap_or_else(|| likely_layout(&lines));
    if let (Layout::Csv { .. }, Some(header)) = (layout, lines.get(start)) {
        check_header_size(header.content().len()).map_err(|cause| input.error(header.number, cause))?;
    }
    if let Some(title) = lines[..start].first() {
        let text = cli::excerpt(&String::from_utf8_lossy(title.content()), 40);
        cli::note!(
            "{}:{}: taking \"{text}\" as a title; the records start at line {}",
            input.name(),
            title.number,
            lines[start].number
        );
    }
    input.unread(head.drain(filled.get(start).map_or(0, |&index| index)..));
    Ok(layout)
}

pub fn check_header_size(bytes: usize) -> Result<(), String> {
    if bytes > HEADER_LIMIT {
        return Err(format!("the header is longer than the limit of {} MiB", HEADER_LIMIT >> 20));
    }
    Ok(())
}

fn certain_layout(line: &[u8], is_first: bool) -> Option<Layout> {
    let opens_json = line.starts_with(b"{") || line == b"[" || line.starts_with(b"[{");
    if opens_json && (is_first || parse_json(line, &mut Record::default()).is_ok()) {
        return Some(Layout::JsonLines);
    }
    case_header(line).map(|delimiter| Layout::Csv { delimiter })
}

/// The delimiter with which `line` is a header that has the case column.
fn case_header(line: &[u8]) -> Option<u8> {
    DELIMITERS.into_iter().find(|&delimiter| {
        let cells = Cells::of_line(line, delimiter);
        cells.iter().any(|cell| names_case(cell)) && is_header(&cells)
    })
}

fn is_header(cells: &[String]) -> bool {
    cells.iter().all(|cell| !number::is_json(cell))
}

/// For a table with none of our columns: the header is the first line, unless that has one cell and
/// the next line with several reads as a header.
fn likely_layout(lines: &[&Line]) -> (usize, Layout) {
    for (index, line) in lines.iter().enumerate() {
        let splits = DELIMITERS
            .into_iter()
            .rev()
            .map(|delimiter| (delimiter, Cells::of_line(line.content(), delimiter)));
        let filled = |cells: &[String]| cells.iter().filter(|cell| !cell.is_empty()).count();
        let Some((delimiter, cells)) = splits.max_by_key(|(_, cells)| filled(cells)) else { break };
        // What is too long for a header is a row.
        let fits =
            |next: &[u8]| next.len() > HEADER_LIMIT || Cells::of_line(next, delimiter).len() == cells.len();
        let has_rows = lines.get(index + 1).is_some_and(|next| fits(next.content()));
        match filled(&cells) {
            0 | 1 if is_header(&cells) => {}
            2.. if index == 0 || (is_header(&cells) && has_rows) => {
                return (index, Layout::Csv { delimiter });
            }
            _ => break,
        }
    }
    (0, if lines.is_empty() { Layout::JsonLines } else { Layout::Csv { delimiter: b',' } })
}
