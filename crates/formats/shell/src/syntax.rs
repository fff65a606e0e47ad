//! Finds what a shell would not pass on as text.

use crate::variables::assignment;
use crate::words::{self, Word};

/// Fails if `line` means something else to a shell than its words. It may start with a case's `NAME:`, or with
/// what a log puts before MIOpenDriver.
pub fn check(line: &str) -> Result<(), String> {
    let before_driver = line.split_once("MIOpenDriver").map_or("", |(before, _)| before);
    let prefix = before_driver.trim_end_matches(|letter: char| !letter.is_whitespace());
    let command = match line.trim_start().split_once([' ', '\t']) {
        _ if is_log_prefix(&Vec::from_iter(prefix.split_whitespace())) => &line[prefix.len()..],
        Some((name, command)) if name.ends_with(':') && !name.contains(['\'', '"', '=']) => command,
        _ => line,
    };
    let words = words::split(command);
    let mut code = words.iter().take_while(|word| !command[word.place.clone()].starts_with('#'));
    match code.find_map(syntax_in) {
        Some(syntax) => Err(format!(
            "{syntax} needs a shell, and none runs the command; give each command a line of its own, \
             write sh -c '...', or put it in single quotes if it is text"
        )),
        None => Ok(()),
    }
}

/// Whether these words before MIOpenDriver come from a log, and so are no wrapper. They then have MIOpen's own mark,
/// or are only labels such as `[rank0]:`, time stamps and counts.
pub fn is_log_prefix(words: &[impl AsRef<str>]) -> bool {
    let is_mark = |word: &str| word.starts_with("MIOpen(") || word.contains(":MIOpen(") || word == "MIOpen:";
    let is_label = |word: &str| {
        let is_stamp = word.chars().all(|letter| letter.is_ascii_digit() || "-+:.,/TZ[]".contains(letter));
        let is_in_brackets = word.starts_with('[') || word.ends_with(']');
        is_stamp || is_in_brackets || word == "Command" || (word.ends_with(':') && !word.contains('='))
    };
    let mut words = words.iter().map(AsRef::as_ref);
    words.len() > 0 && (words.clone().any(is_mark) || words.all(is_label))
}

/// Names the syntax in `word`. It does not quote the word, which may hold a secret.
fn syntax_in(word: &Word) -> Option<String> {
    let Word { text, unquoted, expanded, .. } = word;
    // A lone dollar is text, as in MIOpenDriver's flag `-$`.
    let starts_expansion = |next: char| next.is_ascii_alphanumeric() || "_{(@*#?$!".contains(next);
    let value = assignment(unquoted).map_or(unquoted.as_str(), |(_, value)| value);
    let in_braces = value.split_once('{').and_then(|(_, rest)| rest.split_once('}'));
    if word.is_operator() {
        Some(format!("\"{text}\""))
    } else if expanded.contains('`')
        || expanded.split('$').skip(1).any(|rest| rest.starts_with(starts_expansion))
    {
        Some("an expansion with $ or `".into())
    } else if value == "~" || value.starts_with("~/") {
        Some("\"~\"".into())
    } else if in_braces.is_some_and(|(list, _)| list.contains(',') || list.contains("..")) {
        Some("a list in braces".into())
    } else if unquoted.contains(['*', '?', '[']) && matches_a_file(text) {
        Some(format!("the pattern {text}"))
    } else {
        None
    }
}

/// A shell passes on a pattern that matches no file, such as `--gtest_filter=*Conv*`.
fn matches_a_file(pattern: &str) -> bool {
    glob::glob(&pattern.replace("**", "*")).is_ok_and(|mut files| files.any(|file| file.is_ok()))
}
