//! Which words of a program's own line say what was measured, and which change from one run to the next.
//!
//! A number is taken for a setting unless its label or its unit shows that it is none. A wrong guess then gives a
//! result that has no match, and never two benchmarks under one name.

use std::sync::LazyLock;

use records::field;
use regex::Regex;

use super::units::{self, Unit};
use crate::text::pattern;

/// The number behind one of these counts repetitions. Behind a plural, as in `samples=128`, it is a size.
const COUNTERS: &str = "iter iteration rep repeat repetition run round step epoch trial sample loop";
/// The number behind one of these is an outcome, or says where the program ran.
const OUTCOMES: &str =
    "loss acc accuracy err error residual checksum speedup mean avg median std stddev pid device";
/// A time of day with the date before it, a date alone, and `[12.345]` or `[3/10]` at the start of a line.
const STAMP: &str = concat!(
    r"(?:(?:[IWE][0-9]{4}|[0-9]+[-/][0-9/-]+)[ T])?[0-9]{1,2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?Z?",
    r"|[0-9]{4}-[0-9]{2}-[0-9]{2}|^\[ *[0-9]+[./][0-9]+\]"
);
const PUNCTUATION: [char; 6] = [':', '=', ',', ';', '|', '#'];
const BRACKETS: [char; 4] = ['[', ']', '(', ')'];

/// The words of `text`, without time stamps, counts of repetitions and measured figures.
pub fn stable_words(text: &str) -> Vec<String> {
    static STAMPS: LazyLock<Regex> = LazyLock::new(|| pattern(STAMP));
    let text = STAMPS.replace_all(text, " ");
    let words = words(&text);
    let mut stable = Vec::new();
    let mut indexes = 0..words.len();
    while let Some(index) = indexes.next() {
        let (label, value) = label_and_value(&words, index);
        let figure = format!("{value} {}", words.get(index + 1).unwrap_or(&""));
        // A line that starts with `rank 3` names its process. Any other rank is a size, as that of a matrix is.
        let is_process = index == 1 && !words[1].contains('=') && label.eq_ignore_ascii_case("rank");
        if !is_number(value) || !(is_process || varies(label, &figure)) {
            stable.push(words[index].to_owned());
        } else if has_measured_unit(&figure) && !has_measured_unit(value) {
            // The unit is the next word, and may change with the figure.
            indexes.next();
        }
    }
    stable
}

/// Whether the number at the start of `figure` is no setting, to judge by its `label` and the unit behind it.
pub fn varies(label: &str, figure: &str) -> bool {
    has_measured_unit(figure)
        || is_counter(label)
        || is_among(OUTCOMES, label)
        || field::is_measurement(label)
}

/// Whether the number at the start of `figure` is a time or a rate.
fn has_measured_unit(figure: &str) -> bool {
    let (_, unit) = units::split_figure(figure);
    let is_rate = unit.split_once('/').is_some_and(|(_, divisor)| divisor.starts_with(char::is_alphabetic));
    is_rate || matches!(Unit::parse(unit), Unit::Rate { .. } | Unit::Time(_))
}

/// Whether `text` numbers a repetition, as `run 2` does.
pub fn counts_repetitions(text: &str) -> bool {
    let words = words(text);
    (0..words.len())
        .map(|index| label_and_value(&words, index))
        .any(|(label, value)| is_counter(label) && is_number(value))
}

pub fn is_counter(label: &str) -> bool {
    is_among(COUNTERS, label)
}

pub fn is_number(word: &str) -> bool {
    word.trim_start_matches(BRACKETS)
        .trim_start_matches('-')
        .starts_with(|first: char| first.is_ascii_digit())
}

fn words(text: &str) -> Vec<&str> {
    let words = text.split_whitespace().map(|word| word.trim_matches(PUNCTUATION));
    words.filter(|word| word.contains(char::is_alphanumeric)).collect()
}

/// The two halves of a word such as `n=8`. The label of any other word is the one before it.
fn label_and_value<'a>(words: &[&'a str], index: usize) -> (&'a str, &'a str) {
    let before = if index == 0 { "" } else { words[index - 1] };
    let (label, value) = words[index].rsplit_once('=').unwrap_or((before, words[index]));
    (label.trim_matches(BRACKETS), value.trim_matches(BRACKETS))
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}
