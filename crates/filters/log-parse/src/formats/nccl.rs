//! nccl-tests and rccl-tests. A row has two results: out of place, and in place.

use std::collections::BTreeSet;

use records::{Record, Settings, Status, field, number};

use super::units;
use crate::identity::{Namesakes, remedy_for_runs};
use crate::parser::{Format, Found, Parse};

pub const FORMAT: Format = Format::text::<Parser>(
    "nccl",
    &["busbw", "# nThread", "Collective test starting", "_perf ", "_perf\n", "_perf_mpi"],
);

const PLACES: [&str; 2] = ["out-of-place", "in-place"];
/// The columns of one result are its time, two bandwidths, and what the check found.
const RESULT_COLUMNS: usize = 4;

#[derive(Default)]
pub struct Parser {
    /// The columns of the table that is open.
    columns: Vec<String>,
    /// The words so far of a row that the library's own lines have interrupted.
    row: Vec<String>,
    /// What the lines above the coming table state, and what those above the open one did.
    coming: Preamble,
    preamble: Preamble,
    tables: usize,
    namesakes: Namesakes,
}

#[derive(Default)]
struct Preamble {
    /// The program, such as `all_reduce_perf`, which only newer releases name.
    program: Option<String>,
    /// How it times.
    options: Settings,
    ranks: BTreeSet<String>,
    nodes: BTreeSet<String>,
    groups: BTreeSet<String>,
    device_name: Option<String>,
}

impl Preamble {
    /// Reads `Rank 0 Group 0 Pid 100 on node-a device 0 [0000:10:00] NVIDIA H100`.
    fn add_rank(&mut self, text: &str, words: &[&str]) {
        for (label, values) in
            [("Rank", &mut self.ranks), ("on", &mut self.nodes), ("Group", &mut self.groups)]
        {
            values.extend(word_after(words, &[label]).map(str::to_owned));
        }
        self.device_name = text.rsplit_once("] ").map(|(_, name)| name.trim().into());
    }

    fn settings(&self) -> Settings {
        let counts = [
            ("ranks", self.ranks.len(), 1),
            ("nodes", self.nodes.len(), 1),
            ("groups", self.groups.len(), 2),
        ];
        let stated = counts.into_iter().filter(|(_, count, least)| count >= least);
        let mut settings: Settings = stated.map(|(name, count, _)| (name, count.to_string())).collect();
        let program = self.program.as_deref().unwrap_or_default();
        settings.set("collective", program.trim_end_matches("_mpi").trim_end_matches("_perf"));
        settings
    }
}

fn word_after<'a>(words: &[&'a str], label: &[&str]) -> Option<&'a str> {
    words.windows(label.len() + 1).find(|window| window.starts_with(label)).map(|window| window[label.len()])
}

impl Parse for Parser {
    fn line(&mut self, line: &str, found: &mut Vec<Found>) -> bool {
        // A cluster's own prefix may stand before mpirun's, which the scanner then leaves.
        let line = line.split_once("<stdout>:").map_or(line, |(_, rest)| rest).trim();
        if let Some(comment) = line.strip_prefix('#') {
            return self.comment(comment.trim(), found);
        }
        if self.columns.is_empty() {
            // A shell may show the command, with the program that older releases do not name.
            let programs =
                line.split([' ', '/']).filter(|word| word.ends_with("_perf") || word.ends_with("_perf_mpi"));
            for program in programs {
                self.coming.program = Some(program.into());
            }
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
            self.preamble = std::mem::take(&mut self.coming);
        } else if let Some(program) = text.strip_prefix("Collective test starting:") {
            self.coming.program = Some(program.trim().into());
        } else if text.starts_with("nThread") {
            for (name, label) in
                [("agg_iters", &["agg", "iters:"][..]), ("graph", &["graph:"]), ("gpus", &["nGpus"])]
            {
                self.coming.options.set(name, word_after(&words, label).unwrap_or_default());
            }
        } else if words.first() == Some(&"Rank") {
            self.coming.add_rank(text, &words);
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
            units::set_text(&mut record, field::DEVICE_NAME, self.preamble.device_name.as_deref());
            let one = Found {
                settings: self.preamble.settings(),
                options: self.preamble.options.clone(),
                process: Some(self.tables),
                ..Found::named(format!("{name} {place}"), record)
            };
            // Two tables are repetitions only if they are known to be of one collective.
            let place = if self.preamble.program.is_some() { 0 } else { self.tables };
            found.push(self.namesakes.check(
                one,
                place,
                &remedy_for_runs("show each command above its table"),
            ));
        }
    }
}
