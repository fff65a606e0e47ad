//! What an expression can be worth.

use std::fmt;
use std::sync::Arc;

use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};

/// A value.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// Counts as 0 or 1 in arithmetic.
    Bool(bool),
    /// Overflow is an error.
    Int(i64),
    /// Always finite.
    Float(f64),
    /// A string.
    Text(Arc<str>),
    /// A list or tuple.
    List(Arc<[Value]>),
}

impl Value {
    /// The value that a user means by typing `text`: a number or truth value if it spells one.
    pub fn typed(text: &str) -> Self {
        // An integer beyond 64 signed bits, such as a mask, would lose its digits as a float.
        let float = || Self::float(text.contains(['.', 'e', 'E']).then(|| text.parse().ok())??).ok();
        let number = text.parse().map(Self::Int).ok().or_else(float);
        number.or_else(|| text.parse().map(Self::Bool).ok()).unwrap_or_else(|| Self::Text(text.into()))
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
            _ => crate::operators::order(self, other).is_ok_and(std::cmp::Ordering::is_eq),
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

/// As C and JSON spell it; a float always has a point or an exponent.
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
