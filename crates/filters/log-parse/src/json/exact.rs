//! Reads a valid JSON document with the ordinary parser, as a stream and however it is laid out.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::io::{self, Read};

use input::Attempt;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use trace::torch::EVENTS_KEY;

use super::document::{BENCHMARKS_KEY, Benchmarks, Document};

/// Whether a line that begins with `start` could begin a document.
pub fn could_start(start: &[u8]) -> bool {
    let indent = start.iter().take_while(|byte| b" \t".contains(byte)).count();
    start[indent..].strip_prefix(b"{").is_some_and(super::salvage::could_start)
}

/// The document that comes next, if it is valid. A trace is given even if it is not, with the reason, since it
/// is too large to be read again. `first_line` is the number of the line on which it starts.
pub fn read(attempt: &mut Attempt<'_, '_>, first_line: u64) -> Option<Document> {
    let is_trace = Cell::new(false);
    let mut document = Document::default();
    let attempt = RefCell::new(attempt);
    let mut parser = serde_json::Deserializer::from_reader(Source { attempt: &attempt, is_trace: &is_trace });
    let result = parser.deserialize_map(TopLevel { document: &mut document, is_trace: &is_trace });
    match (result, &mut document.trace) {
        (Ok(()), _) => Some(document),
        (Err(error), Some((_, flaw))) => {
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
            let line = first_line + attempt.borrow().lines();
            *flaw = Some(format!("the trace is cut off or damaged at line {line}: {cause}"));
            Some(document)
        }
        (Err(_), None) => None,
    }
}

/// The bytes of the attempt, which stops keeping them once they are known to be a trace.
struct Source<'s, 't, 'l, 'a> {
    attempt: &'s RefCell<&'t mut Attempt<'l, 'a>>,
    is_trace: &'s Cell<bool>,
}

impl Read for Source<'_, '_, '_, '_> {
    #[inline]
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut attempt = self.attempt.borrow_mut();
        if self.is_trace.take() {
            attempt.commit();
        }
        attempt.read(buffer)
    }
}

struct TopLevel<'d> {
    document: &'d mut Document,
    is_trace: &'d Cell<bool>,
}

impl<'de> Visitor<'de> for TopLevel<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let mut head = Map::new();
        while let Some(key) = fields.next_key::<String>()? {
            let value = match key.as_str() {
                EVENTS_KEY => {
                    self.is_trace.set(true);
                    fields.next_value_seed(&mut self.document.trace.get_or_insert_default().0)?;
                    Value::Null
                }
                BENCHMARKS_KEY => {
                    fields.next_value_seed(List(&mut self.document.benchmarks))?;
                    Value::Null
                }
                _ => fields.next_value()?,
            };
            head.insert(key, value);
        }
        self.document.head = head.into();
        Ok(())
    }
}

struct List<'b>(&'b mut Benchmarks);

impl<'de> DeserializeSeed<'de> for List<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for List<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element::<Box<RawValue>>()? {
            self.0.push(&item).map_err(de::Error::custom)?;
        }
        Ok(())
    }
}
