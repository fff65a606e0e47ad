//! The values of expressions, and how they compare.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};

/// The most items that a list may have.
pub const LIST_LIMIT: usize = 1 << 20;

/// A value.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A truth value, which counts as 0 or 1 in arithmetic.
    Bool(bool),
    /// An integer, whose overflow is an error.
    Int(i64),
    /// A floating-point number, which is always finite.
    Float(f64),
    /// A string.
    Text(Arc<str>),
    /// A list or tuple.
    List(Arc<[Value]>),
}

impl Value {
    /// The value that a user means by typing `text`: a number or truth value if it spells one.
    pub fn typed(text: &str) -> Self {
        if let Ok(integer) = text.parse() {
            return Self::Int(integer);
        }
        // An integer beyond 64 signed bits, such as a mask, stays text, since as a float it would lose digits.
        if text.contains(['.', 'e', 'E'])
            && let Ok(number) = text.parse::<f64>()
            && number.is_finite()
        {
            return Self::Float(number);
        }
        text.parse().map_or_else(|_| Self::Text(text.into()), Self::Bool)
    }

    pub(crate) fn float(number: f64) -> Result<Self, String> {
        if number.is_finite() {
            Ok(Self::Float(number))
        } else {
            Err("the result is no finite number".into())
        }
    }

    /// Whether a condition of this value holds.
    pub fn is_true(&self) -> bool {
        match self {
            Self::Text(text) => !text.is_empty(),
            Self::List(items) => !items.is_empty(),
            number => number.number() != Some(0.0),
        }
    }

    /// The value of a number or truth value.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Float(number) => Some(number),
            _ => self.integer().map(|integer| integer as f64),
        }
    }

    /// The value of any number without a fraction.
    pub fn whole(&self) -> Option<i64> {
        match *self {
            Self::Float(number) if number.fract() == 0.0 && number.abs() < 9e18 => Some(number as i64),
            _ => self.integer(),
        }
    }

    /// Equality as an expression sees it, in which 2 equals 2.0.
    pub fn equals(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::List(a), Self::List(b)) => {
                a.len() == b.len() && a.iter().zip(&**b).all(|(a, b)| a.equals(b))
            }
            _ => order(self, other).is_ok_and(Ordering::is_eq),
        }
    }

    pub(crate) fn integer(&self) -> Option<i64> {
        match *self {
            Self::Bool(flag) => Some(flag.into()),
            Self::Int(integer) => Some(integer),
            _ => None,
        }
    }

    pub(crate) fn items(&self) -> Result<&[Self], String> {
        match self {
            Self::List(items) => Ok(items),
            other => Err(format!("{other} is not a list")),
        }
    }
}

/// Compares two texts or two numbers. Anything else is an error.
pub fn order(a: &Value, b: &Value) -> Result<Ordering, String> {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => Ok(a.cmp(b)),
        (Value::Text(a), Value::Text(b)) => Ok(a.cmp(b)),
        _ => Ok(number(a)?.partial_cmp(&number(b)?).unwrap_or(Ordering::Equal)),
    }
}

/// `value` as a number, or the error that it is none.
pub fn number(value: &Value) -> Result<f64, String> {
    value.number().ok_or_else(|| format!("{:.60} is not a number", value.to_string()))
}

/// Spells a value as C and JSON do; a float always has a point or an exponent.
impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(flag) => flag.fmt(out),
            Self::Int(integer) => integer.fmt(out),
            Self::Float(number) => write!(out, "{number:?}"),
            Self::Text(text) => text.fmt(out),
            Self::List(items) => write!(out, "a list of {}", items.len()),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue)
    }
}

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a number, a string, true, false or a list")
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(Value::Bool(flag))
    }

    fn visit_i64<E>(self, integer: i64) -> Result<Value, E> {
        Ok(Value::Int(integer))
    }

    fn visit_u64<E: de::Error>(self, integer: u64) -> Result<Value, E> {
        integer.try_into().map(Value::Int).map_err(|_| E::custom(format!("{integer} is too large")))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Value, E> {
        Value::float(number).map_err(|_| E::custom(format!("{number} is no finite number")))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(Value::Text(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| sequence.next_element().transpose()).collect::<Result<_, _>>().map(Value::List)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typed_integer_keeps_its_digits() {
        for text in ["18446744073709551615", "-9223372036854775808", "0x10", "2.5"] {
            assert_eq!(Value::typed(text).to_string(), text);
        }
        assert_eq!(Value::typed("1e3"), Value::Float(1000.0));
    }
}
