//! One JSON document, whose long lists are not held in memory as trees.

use std::io::{self, BufReader, Seek, Write};

use serde_json::Value;
use serde_json::value::RawValue;
use tempfile::SpooledTempFile;
use trace::torch::Trace;

/// The top-level key under which several tools list their results.
pub const BENCHMARKS_KEY: &str = "benchmarks";
/// More than this many bytes of benchmarks are kept on disk.
const MEMORY_LIMIT: usize = 8 << 20;

#[derive(Default)]
pub struct Document {
    /// Everything but the benchmarks and the events of a trace.
    pub head: Value,
    pub benchmarks: Benchmarks,
    /// The events, if it is a trace, and why they are not all there.
    pub trace: Option<(Trace, Option<String>)>,
}

impl From<Value> for Document {
    fn from(mut head: Value) -> Self {
        let parsed = head.get_mut(BENCHMARKS_KEY).and_then(Value::as_array_mut).map(std::mem::take);
        Self { head, benchmarks: Benchmarks { parsed: parsed.unwrap_or_default(), text: None }, trace: None }
    }
}

/// The items of a document's `benchmarks`.
#[derive(Default)]
pub struct Benchmarks {
    parsed: Vec<Value>,
    text: Option<SpooledTempFile>,
}

impl Benchmarks {
    pub fn push(&mut self, item: &RawValue) -> io::Result<()> {
        let text = self.text.get_or_insert_with(|| SpooledTempFile::new(MEMORY_LIMIT));
        text.write_all(format!("{item}\n").as_bytes())
    }

    /// Parses the items one at a time. If one cannot be read back, the last is marked as cut off.
    pub fn iter(&mut self) -> impl Iterator<Item = Value> {
        let stored = self.text.iter_mut().flat_map(|text| {
            let is_rewound = text.rewind().is_ok();
            let items = serde_json::Deserializer::from_reader(BufReader::new(text)).into_iter();
            (!is_rewound)
                .then(super::salvage::cut_object)
                .into_iter()
                .chain(items.map(|item| item.unwrap_or_else(|_| super::salvage::cut_object())))
        });
        self.parsed.iter().cloned().chain(stored)
    }
}
