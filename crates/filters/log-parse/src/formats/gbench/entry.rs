//! One row of a report, in whichever form it was printed.

use records::Record;

/// One row of a report.
#[derive(Default)]
pub struct Entry {
    pub name: String,
    pub kind: Kind,
    /// Its place among the registered benchmarks, which only newer JSON has.
    pub place: Option<String>,
    pub record: Record,
}

#[derive(Default)]
pub enum Kind {
    /// The report does not say, so the kind is inferred from the name.
    #[default]
    Unknown,
    Repetition,
    Aggregate(String),
}

impl Entry {
    /// Whether its iterations are the number of repetitions, as an aggregate's are.
    pub fn is_counted(&self, repetitions: usize) -> bool {
        self.record.text("iterations") == Some(&repetitions.to_string())
    }
}
