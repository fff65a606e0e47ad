//! Helpers for the text and JSON that several formats have in common.

use regex::Regex;
use serde_json::Value;

/// Whether `line` is what a shell or a runtime says of a program that died.
pub fn is_crash(line: &str) -> bool {
    ["Memory access fault by GPU", "(core dumped)", "Segmentation fault", "terminate called "]
        .iter()
        .any(|words| line.contains(words))
}

/// A program without its folder, since each build has its own.
pub fn file_name(path: &str) -> Option<String> {
    path.trim().rsplit(['/', '\\']).next().map(str::to_owned)
}

/// The number of spaces and tabs at the start of `line`.
pub fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// `line` as its tool printed it, in a log that has been indented by `margin`.
pub fn without_margin(line: &str, margin: usize) -> &str {
    &line[margin.min(indent_of(line))..]
}

/// The items of `value`, if it is an array.
pub fn items(value: &Value) -> impl Iterator<Item = &Value> + Clone {
    value.as_array().into_iter().flatten()
}

/// A scalar as text. A number has the fewest digits that give the same double.
pub fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.as_f64().map_or_else(|| other.to_string(), |number| number.to_string()),
    }
}

/// Compiles one of our own patterns. They use ASCII classes, which compile ten times faster.
pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("our own patterns are valid")
}
