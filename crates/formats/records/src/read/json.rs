//! One line of JSON as a record.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::field;
use crate::limits::FIELD_LIMIT;
use crate::record::{Kind, Record, Value};

/// A string that is borrowed from the line unless it has escapes.
#[derive(serde::Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// Fills `record` from one JSON object. The error is the cause, without file and line.
pub fn parse_json(line: &[u8], record: &mut Record) -> Result<(), String> {
    let text = str::from_utf8(line).map_err(|_| "the line is not UTF-8")?;
    let mut parse = |expects_text| {
        record.clear();
        let mut parser = serde_json::Deserializer::from_str(text);
        parser.deserialize_map(Fields { record, expects_text }).and_then(|()| parser.end())
    };
    parse(true).or_else(|_| parse(false)).map_err(|error| {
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

struct Fields<'r> {
    record: &'r mut Record,
    /// Fails unless the case and the log are strings, which saves a pass over these long values.
    expects_text: bool,
}

/// Adds a string to the record, under this name.
struct TextField<'r>(&'r mut Record, &'r str);

impl<'de> DeserializeSeed<'de> for TextField<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for TextField<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.0.push(self.1, Value::text(text));
        Ok(())
    }
}

impl<'de> Visitor<'de> for Fields<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(Text(name)) = map.next_key()? {
            let is_plain = name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
            let name = if is_plain { &name } else { field::known(&name).unwrap_or(&name) };
            if self.record.get(name).is_some() {
                return Err(de::Error::custom(format!("the field \"{name}\" appears twice")));
            }
            if self.record.len() == FIELD_LIMIT {
                return Err(de::Error::custom(format!("more than the limit of {FIELD_LIMIT} fields")));
            }
            if self.expects_text && matches!(name, field::LOG | field::CASE) {
                map.next_value_seed(TextField(self.record, name))?;
                continue;
            }
            let source = map.next_value::<&RawValue>()?.get();
            match source.as_bytes().first() {
                Some(b'"') => {
                    let Text(text) = serde_json::from_str(source).map_err(de::Error::custom)?;
                    self.record.push(name, Value::text(&text));
                }
                Some(b'-' | b'0'..=b'9') => {
                    self.record.push(name, Value { kind: Kind::Number, text: source })
                }
                Some(b'n') => {}
                _ => self.record.push(name, Value { kind: Kind::Json, text: source }),
            }
        }
        Ok(())
    }
}
