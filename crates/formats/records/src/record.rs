//! One record in memory.

use std::fmt::Display;
use std::ops::Range;

use crate::status::Status;
use crate::{field, number};

/// How a value is written in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A string.
    Text,
    /// A number, in JSON's syntax.
    Number,
    /// Any other JSON: `true`, `false`, or an array or object that is only passed through.
    Json,
}

/// A field's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value<'a> {
    /// How the value is written in JSON.
    pub kind: Kind,
    /// A string's content, or the JSON source of anything else.
    pub text: &'a str,
}

impl<'a> Value<'a> {
    /// A string.
    pub fn text(text: &'a str) -> Self {
        Self { kind: Kind::Text, text }
    }

    /// The value that untyped text, such as a CSV cell, stands for in the field `name`.
    pub fn infer(name: &str, text: &'a str) -> Self {
        let value = Self::untyped(text);
        if value.kind != Kind::Text && field::is_text(name) { Self::text(text) } else { value }
    }

    /// The value that `text` stands for in a field that may hold any.
    pub(crate) fn untyped(text: &'a str) -> Self {
        let kind = match text {
            "true" | "false" => Kind::Json,
            _ if number::is_json(text) => Kind::Number,
            _ => Kind::Text,
        };
        Self { kind, text }
    }
}

#[derive(Clone, Debug)]
struct Field {
    name: Range<usize>,
    value: Range<usize>,
    kind: Kind,
}

/// Named values in order. They share one buffer, so a reader that reuses a record allocates nothing.
#[derive(Clone, Debug, Default)]
pub struct Record {
    buffer: String,
    fields: Vec<Field>,
}

impl Record {
    /// Removes every field.
    pub fn clear(&mut self) {
        self.buffer.clear();
        self.fields.clear();
    }

    /// How many fields there are.
    pub fn len(&self) -> usize {
        self.fields.len()
    }

    /// Whether there is no field.
    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    /// The fields in order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, Value<'_>)> {
        self.fields.iter().map(|field| (&self.buffer[field.name.clone()], self.value_of(field)))
    }

    /// The value of `name`.
    pub fn get(&self, name: &str) -> Option<Value<'_>> {
        self.position(name).map(|position| self.value_of(&self.fields[position]))
    }

    /// The text of `name`, whatever its kind, unless it is absent or empty.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name).map(|value| value.text).filter(|text| !text.is_empty())
    }

    /// Sets `name`, which keeps its place if it has one.
    pub fn set(&mut self, name: &str, value: Value<'_>) {
        match self.position(name) {
            Some(position) => {
                self.fields[position].value = self.store(value.text);
                self.fields[position].kind = value.kind;
            }
            None => self.push(name, value),
        }
    }

    /// Sets `name` to a string.
    pub fn set_text(&mut self, name: &str, text: &str) {
        self.set(name, Value::text(text));
    }

    /// Sets `name` to a number. What is no finite number, such as `nan`, leaves the field absent.
    pub fn set_number(&mut self, name: &str, number: impl Display) {
        match number::to_json(&number.to_string()) {
            Some(text) => self.set(name, Value { kind: Kind::Number, text: &text }),
            None => self.remove(name),
        }
    }

    /// Sets `name` to `true` or `false`.
    pub fn set_flag(&mut self, name: &str, flag: bool) {
        self.set(name, Value { kind: Kind::Json, text: if flag { "true" } else { "false" } });
    }

    /// Removes `name` if it is there.
    pub fn remove(&mut self, name: &str) {
        if let Some(position) = self.position(name) {
            self.fields.remove(position);
        }
    }

    /// Appends the fields of `other` that this record lacks.
    pub fn fill_from(&mut self, other: &Record) {
        for (name, value) in other.iter() {
            if self.position(name).is_none() {
                self.push(name, value);
            }
        }
    }

    /// The record's status.
    pub fn status(&self) -> Status {
        Status::parse(self.text(field::STATUS))
    }

    /// Sets a status other than ok, with its reason in one line.
    pub fn fail(&mut self, status: Status, reason: &str) {
        self.set_text(field::STATUS, status.name());
        self.set_text(field::ERROR, &cli::excerpt(reason.trim(), 500));
    }

    /// Adds `warning` to those that the record has.
    pub fn warn(&mut self, warning: &str) {
        let all = match self.text(field::WARNING) {
            Some(earlier) => format!("{earlier}; {warning}"),
            None => warning.to_owned(),
        };
        self.set_text(field::WARNING, &all);
    }

    /// Appends a field that the caller knows to be new.
    #[inline]
    pub(crate) fn push(&mut self, name: &str, value: Value<'_>) {
        let field = Field { name: self.store(name), value: self.store(value.text), kind: value.kind };
        self.fields.push(field);
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| {
            field.name.len() == name.len() && self.buffer.as_bytes()[field.name.clone()] == *name.as_bytes()
        })
    }

    #[inline]
    fn value_of(&self, field: &Field) -> Value<'_> {
        Value { kind: field.kind, text: &self.buffer[field.value.clone()] }
    }

    #[inline]
    fn store(&mut self, text: &str) -> Range<usize> {
        let start = self.buffer.len();
        self.buffer.push_str(text);
        start..self.buffer.len()
    }
}
