//! A tool may print a result on the console and also save it as JSON, with more digits. That is one sample.

use std::collections::HashMap;

use records::{Record, field, number};

/// A console rounds a time by less than this share of it, or by less than a nanosecond.
const ROUNDING: f64 = 0.0006;
const NANOSECOND_MS: f64 = 1e-6;

/// The results from JSON that have yet to be found on the console, by their names.
#[derive(Default)]
pub struct Saved {
    by_name: HashMap<String, Vec<Entry>>,
    count: usize,
}

struct Entry {
    number: usize,
    /// The times of which the console may show one. A failure has none.
    times: Vec<f64>,
}

impl Saved {
    /// Notes the next result. The console shows one of the `fields` of its `record`.
    pub fn add(&mut self, name: &str, record: &Record, fields: &[&str]) {
        let times = fields.iter().filter_map(|field| number::to_f64(record.text(field)?)).collect();
        self.by_name.entry(name.into()).or_default().push(Entry { number: self.count, times });
        self.count += 1;
    }

    /// The number of the saved result that the console shows as `printed`. Each is given only once.
    pub fn take(&mut self, name: &str, printed: &Record) -> Option<usize> {
        let shown = printed.text(field::TIME_MS).and_then(number::to_f64);
        let is_shown = |entry: &Entry| match shown {
            Some(shown) => {
                entry.times.iter().any(|exact| (shown - exact).abs() < NANOSECOND_MS.max(ROUNDING * exact))
            }
            None => entry.times.is_empty(),
        };
        let entries = self.by_name.get_mut(name)?;
        Some(entries.remove(entries.iter().position(is_shown)?).number)
    }
}
