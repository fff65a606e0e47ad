//! One line of JSON as a record.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::FIELD_LIMIT;
use crate::{Kind, Record, Value, field};

/// A string that is borrowed from the line unless it has escapes.
#[derive(serde::Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// Fills the empty `record` from one JSON object. The error is the cause, without file and line.
pub fn parse_json(line: &[u8], record: &mut Record) -> Result<(), String> {
    let text = str::from_utf8(line).map_err(|_| "the line is not UTF-8")?;
    let mut parser = serde_json::Deserializer::from_str(text);
    parser.deserialize_map(Fields(record)).and_then(|()| parser.end()).map_err(|error| {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
        let hint = match text.trim() {
            "{" | "[" => "; a record is one object on one line, and log-parse reads other tools' JSON",
            _ => "",
        };
        format!(
            "not a JSON record: {cause} at column {} of \"{}\"{hint}",
            error.column(),
            cli::excerpt(text, 60)
        )
    })
}

struct Fields<'r>(&'r mut Record);

impl<'de> Visitor<'de> for Fields<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(Text(name)) = map.next_key()? {
            let is_plain = name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
            let name = if is_plain { &name } else { field::known(&name).unwrap_or(&name) };
            if self.0.get(name).is_some() {
                return Err(de::Error::custom(format!("the field \"{name}\" appears twice")));
            }
            if self.0.len() == FIELD_LIMIT {
                return Err(de::Error::custom(format!("more than the limit of {FIELD_LIMIT} fields")));
            }
            let source = map.next_value::<&RawValue>()?.get();
            match source.as_bytes().first() {
                Some(b'"') => {
                    let Text(text) = serde_json::from_str(source).map_err(de::Error::custom)?;
                    self.0.push(name, Value::text(&text));
                }
                Some(b'-' | b'0'..=b'9') => self.0.push(name, Value { kind: Kind::Number, text: source }),
                Some(b'n') => {}
                _ => self.0.push(name, Value { kind: Kind::Json, text: source }),
            }
        }
        Ok(())
    }
}
