//! nccl-tests and rccl-tests. A row has two results: out of place, and in place.

use records::{Record, Status, field, number};

use super::units;
use crate::parser::{Format, Found, Parse};

pub const FORMAT: Format = Format::text::<Parser>("nccl");

const PLACES: [&str; 2] = ["out-of-place", "in-place"];
/// The columns of one result are its time, two bandwidths, and what the check found.
const RESULT_COLUMNS: usize = 4;

#[derive(Default)]
pub struct Parser {
    /// The columns of the table that is open.
    columns: Vec<String>,
    /// The words so far of a row that the library's own lines have interrupted.
    row: Vec<String>,
    program: Option<String>,
    device_name: Option<String>,
    tables: usize,
}

impl Parse for Parser {
    fn line(&mut self, line: &str, found: &mut Vec<Found>) -> bool {
        // mpirun --tag-output starts each line with the rank.
        let line = line.split_once("<stdout>:").map_or(line, |(_, rest)| rest).trim();
        if let Some(comment) = line.strip_prefix('#') {
            return self.comment(comment.trim(), found);
        }
        if self.columns.is_empty() {
            return false;
        }
        if line.contains("Test ") && line.contains(" failure") {
            self.close(Status::Failed, Some(line), found);
            return true;
        }
        // The library's lines start with `host:pid:thread`.
        let words = line.split_whitespace().take_while(|word| word.matches(':').count() < 2);
        let words: Vec<String> = words.map(str::to_owned).collect();
        let is_number = |index: usize| words.get(index).is_some_and(|word| number::to_f64(word).is_some());
        let starts_row = is_number(0) && is_number(1) && words.len() > 2 && !is_number(2);
        if starts_row && !self.row.is_empty() {
            found.push(Found::failure(
                None,
                Status::Incomplete,
                &format!("a row is cut short: {}", self.row.join(" ")),
            ));
            self.row.clear();
        }
        if !is_number(0) || (self.row.is_empty() && !is_number(1)) {
            return false;
        }
        self.row.extend(words);
        if self.row.len() >= self.columns.len() {
            self.add_row(found);
        }
        true
    }

    fn finish(&mut self, found: &mut Vec<Found>) {
        self.close(Status::Incomplete, Some("the table ends before the test's verdict"), found);
    }
}

impl Parser {
    fn comment(&mut self, text: &str, found: &mut Vec<Found>) -> bool {
        let words: Vec<&str> = text.split_whitespace().collect();
        if words.starts_with(&["size", "count"]) && words.contains(&"busbw") {
            self.finish(found);
            self.columns = words.into_iter().filter(|&word| word != "timestamp").map(str::to_owned).collect();
            self.tables += 1;
        } else if let Some(program) = text.strip_prefix("Collective test starting:") {
            self.program = Some(program.trim().into());
        } else if let (Some((_, name)), true) = (text.rsplit_once("] "), words.first() == Some(&"Rank")) {
            self.device_name = Some(name.trim().into());
        } else if text.starts_with("Out of bounds values") {
            self.close(Status::Wrong, (!text.ends_with("OK")).then_some(text), found);
        } else {
            return false;
        }
        true
    }

    /// Ends the open table, which has failed if there is a `reason`.
    fn close(&mut self, status: Status, reason: Option<&str>, found: &mut Vec<Found>) {
        let reason = reason.or((!self.row.is_empty()).then_some("the last row is cut short"));
        if let Some(reason) = reason.filter(|_| !self.columns.is_empty()) {
            found.push(Found::failure(None, status, reason));
        }
        self.columns.clear();
        self.row.clear();
    }

    fn add_row(&mut self, found: &mut Vec<Found>) {
        let row = std::mem::take(&mut self.row);
        let first_result = self.columns.iter().position(|name| name.ends_with("time")).unwrap_or(row.len());
        let mut name = format!("{} B", row[0]);
        for (column, cell) in self.columns.iter().zip(&row).take(first_result).skip(2) {
            match (column.as_str(), cell.as_str()) {
                ("root", "-1") | ("redop", "none") => {}
                ("root", root) => name += &format!(" root {root}"),
                _ => name += &format!(" {cell}"),
            }
        }
        let results = row[first_result..].chunks_exact(RESULT_COLUMNS).zip(PLACES);
        for (cells, place) in results {
            let mut record = Record::default();
            units::set_time(&mut record, field::TIME_MS, &cells[0], "us");
            for (name, value) in [("algbw", &cells[1]), ("busbw", &cells[2])] {
                record.set_number(name, value);
            }
            // Older releases print the largest difference here, and judge it only at the end.
            let counts_wrong = self.columns[first_result + RESULT_COLUMNS - 1] == "#wrong";
            if counts_wrong && !["0", "N/A"].contains(&cells[3].as_str()) {
                record.fail(Status::Wrong, &format!("{} elements are wrong", cells[3]));
            }
            units::set_text(&mut record, field::DEVICE_NAME, self.device_name.as_deref());
            let named = Found::named(format!("{name} {place}"), record);
            found.push(Found { program: self.program.clone(), process: Some(self.tables), ..named });
        }
    }
}
