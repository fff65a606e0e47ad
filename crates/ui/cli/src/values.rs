//! Parsers for option values that several filters take.

use std::time::Duration;

use clap::builder::{OsStringValueParser, TypedValueParser};

/// Lets `parse` take a value that holds a path and need not be UTF-8. It gets the text of [`crate::paths::to_text`].
pub fn with_paths<T>(parse: fn(&str) -> Result<T, String>) -> impl TypedValueParser<Value = T>
where
    T: Clone + Send + Sync + 'static,
{
    OsStringValueParser::new().try_map(move |value| parse(&crate::paths::to_text(value)))
}

/// Any text, for [`with_paths`].
pub fn text(text: &str) -> Result<String, String> {
    Ok(text.to_owned())
}

/// A positive number of seconds, up to a year.
pub fn seconds(text: &str) -> Result<Duration, String> {
    const YEAR: f64 = 365.0 * 86_400.0;
    match text.parse::<f64>() {
        Ok(seconds) if seconds > 0.0 && seconds <= YEAR => Ok(Duration::from_secs_f64(seconds)),
        _ => Err("expected a number of seconds above 0 and up to a year, such as 90 or 0.5".into()),
    }
}

/// Reads a size in bytes from a number with an optional `K`, `M`, `G` or `T`, which are powers of 1024.
pub fn size(text: &str) -> Result<u64, String> {
    let text = text.to_ascii_uppercase();
    let text = text.strip_suffix("IB").or(text.strip_suffix('B')).unwrap_or(&text);
    let (number, power) = (1..)
        .zip(['K', 'M', 'G', 'T'])
        .find_map(|(power, unit)| Some((text.strip_suffix(unit)?, power)))
        .unwrap_or((text, 0));
    match number.trim().parse::<f64>().map(|number| number * 1024f64.powi(power)) {
        Ok(bytes) if bytes >= 1.0 && bytes.is_finite() => Ok(bytes as u64),
        _ => Err("expected a size above 0, such as 500M or 5G".into()),
    }
}

/// `NAME=VALUE`, split at the first `=`.
pub fn pair(text: &str) -> Result<(String, String), String> {
    match text.split_once('=') {
        Some((name, value)) if !name.is_empty() => Ok((name.to_owned(), value.to_owned())),
        _ => Err("expected NAME=VALUE".into()),
    }
}
