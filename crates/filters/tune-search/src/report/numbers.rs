//! How reports spell numbers.

/// `value` to three digits, with an exponent only if it is very small or very large.
pub fn rounded(value: f64) -> String {
    let scientific = format!("{value:.2e}");
    match scientific.parse::<f64>() {
        Ok(rounded) if rounded == 0.0 || (1e-4..1e6).contains(&rounded.abs()) => rounded.to_string(),
        _ => scientific,
    }
}

/// A parameter's value with its JSON type.
pub fn typed(value: records::Value<'_>) -> serde_json::Value {
    match serde_json::from_str(value.text) {
        Ok(typed) if value.kind != records::Kind::Text => typed,
        _ => value.text.into(),
    }
}
