//! How reports spell numbers.

pub use records::number::rounded;

/// A parameter's value with its JSON type.
pub fn typed(value: records::Value<'_>) -> serde_json::Value {
    match serde_json::from_str(value.text) {
        Ok(typed) if value.kind != records::Kind::Text => typed,
        _ => value.text.into(),
    }
}
