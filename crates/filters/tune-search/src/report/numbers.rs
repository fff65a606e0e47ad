//! How reports spell numbers.

/// `value` to three digits, with an exponent only if it is very small or very large.
pub fn rounded(value: f64) -> String {
    let scientific = format!("{value:.2e}");
    match scientific.parse::<f64>() {
        Ok(rounded) if rounded == 0.0 || (1e-4..1e6).contains(&rounded.abs()) => rounded.to_string(),
        _ => scientific,
    }
}
