//! The rows of the console report.

use records::{Record, Status, field};

use super::entry::Entry;
use crate::formats::units;

#[derive(Default)]
pub struct Console {
    /// The counters that the header names in tabular mode; `None` before any header.
    columns: Option<Vec<String>>,
}

impl Console {
    /// Notes a header, and says whether it starts another run. In tabular mode one run has many.
    pub fn is_new_run(&mut self, line: &str) -> bool {
        let mut words = line.split_whitespace();
        if !words.by_ref().take(4).eq(["Benchmark", "Time", "CPU", "Iterations"]) {
            return line.trim_start().starts_with("Run on (");
        }
        let columns: Vec<String> =
            words.filter(|word| *word != "UserCounters...").map(str::to_owned).collect();
        let is_tabular = !columns.is_empty();
        self.columns = Some(columns);
        !is_tabular
    }

    pub fn entry(&self, line: &str) -> Option<Entry> {
        let mut record = Record::default();
        for (mark, status) in [(" ERROR OCCURRED: '", Status::Failed), (" SKIPPED: '", Status::Skipped)] {
            if let Some((name, reason)) = line.split_once(mark) {
                record.fail(status, reason.trim_end().strip_suffix('\'').unwrap_or(reason));
                return Some(Entry { name: name.trim().into(), record, ..Entry::default() });
            }
        }
        if !line.contains("s ") {
            return None;
        }
        // A name can hold spaces, so the row is known by `time unit time unit iterations`.
        let words: Vec<&str> = line.split_whitespace().collect();
        let is_time = |words: &[&str]| {
            ["ns", "us", "ms", "s"].contains(&words[1]) && words[0].replace(',', ".").parse::<f64>().is_ok()
        };
        let is_figures =
            |words: &[&str]| is_time(words) && is_time(&words[2..]) && words[4].parse::<u64>().is_ok();
        let start = 1 + words.get(1..)?.windows(5).position(is_figures)?;
        units::set_time(&mut record, field::TIME_MS, words[start], words[start + 1]);
        units::set_other_time(&mut record, "cpu_ms", words[start + 2], words[start + 3]);
        record.set_number("iterations", words[start + 4]);
        self.add_counters(&words[start + 5..], &mut record);
        let name = line[..words[start].as_ptr().addr() - line.as_ptr().addr()].trim();
        Some(Entry { name: name.into(), record, ..Entry::default() })
    }

    fn add_counters(&self, words: &[&str], record: &mut Record) {
        for (index, &word) in words.iter().enumerate() {
            let column = self.columns.as_ref().and_then(|columns| columns.get(index));
            // Rows of 2018 end in `6.7GB/s 861.9M items/s`, both in powers of 1024.
            let is_old_items = words.get(index + 1) == Some(&"items/s");
            let (name, value) = match (word.split_once('='), column, word.strip_suffix("B/s")) {
                (Some(counter), ..) => counter,
                (_, _, Some(value)) => ("bytes_per_second", value),
                _ if is_old_items => ("items_per_second", word),
                (_, Some(column), _) => (column.as_str(), word),
                _ => continue,
            };
            let value = value.strip_suffix("/s").or_else(|| value.strip_suffix('s')).unwrap_or(value);
            let digits = value.trim_end_matches(|c: char| c.is_ascii_alphabetic());
            // Before version 1.8.3, bytes had binary prefixes without the `i`.
            let scaled =
                units::scaled(digits, &value[digits.len()..], is_old_items || name == "bytes_per_second");
            if let Some(value) = scaled {
                units::set_counter(record, name, &value);
            }
        }
    }
}
