//! Finds the delimiter of a table.

use super::line::split_line;
use crate::limits::FIELD_LIMIT;

/// The delimiters that a table may have. Of two that fit equally well, the earlier is taken.
pub const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];

/// How much of a line is looked at for its delimiter. Free text, such as a kernel's name, comes late in a row.
const SAMPLE_BYTES: usize = 400;

/// Whether `line` is a blank row, which a spreadsheet saves as its delimiters.
pub fn is_blank(line: &[u8]) -> bool {
    line.iter().all(|byte| byte.is_ascii_whitespace() || DELIMITERS.contains(byte))
}

/// The delimiter that `line` has most of outside quotes, for a row that has no header to go by.
pub fn delimiter_of(line: &str) -> u8 {
    let unquoted = || line.trim().split('"').step_by(2).flat_map(str::bytes).take(SAMPLE_BYTES);
    let count = |delimiter: &u8| unquoted().filter(|byte| byte == delimiter).count();
    DELIMITERS.into_iter().rev().max_by_key(count).unwrap_or(b',')
}

/// The delimiter with which `line` is a header that has all of the columns `wanted`, in any letter case.
pub fn header_delimiter(line: &str, wanted: &[&str]) -> Option<u8> {
    DELIMITERS.into_iter().find(|&delimiter| {
        // Every line of a log is tried, so the names are looked for before the line is parsed.
        let mentions = |name: &&str| {
            let mut pieces = line.split(char::from(delimiter));
            pieces.any(|piece| {
                input::without_mark(piece).trim_matches([' ', '\t', '"']).eq_ignore_ascii_case(name)
            })
        };
        if !line.as_bytes().contains(&delimiter) || !wanted.iter().all(mentions) {
            return false;
        }
        let cells = split_line(line, delimiter, FIELD_LIMIT);
        wanted.iter().all(|name| cells.iter().any(|cell| cell.value.eq_ignore_ascii_case(name)))
    })
}
