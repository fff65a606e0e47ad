//! `--match`: a rule of one pattern. What a file of rules would state is taken from the line.

use anyhow::{Result, anyhow, ensure};
use records::{Status, field};
use regex::{Captures, Regex};

use super::parser::is_reserved;
use super::{Groups, Rule, compile};
use crate::formats::units::{self, Unit};

/// A number behind a word that starts like one of these counts repetitions, and is no size.
const COUNTERS: [&str; 10] =
    ["iter", "rep", "run", "round", "step", "epoch", "trial", "sample", "loop", "rank"];
/// A suggested pattern repeats up to this many of the words before the time.
const SUGGESTED_WORDS: usize = 4;

impl Rule {
    pub fn of_match(pattern: &str) -> Result<Self> {
        let regex = compile(pattern).map_err(|cause| anyhow!("--match {pattern}: {cause}"))?;
        ensure!(
            regex.capture_names().flatten().any(|group| group != "name"),
            "--match {pattern}: a result needs a named group, such as (?<time>[0-9.]+ ms)"
        );
        Ok(Self { is_one_line: true, outcomes: vec![(Status::Ok, regex)], ..Self::default() })
    }
}

/// Gives `groups` a unit and a name, if `regex` captures none in `line`. Returns the groups that hold sizes.
pub fn complete<'r>(regex: &'r Regex, line: &str, groups: &mut Groups) -> Vec<&'r str> {
    let Some(captures) = regex.captures(line) else { return Vec::new() };
    if let Some(time) = captures.name("time") {
        let (figure, unit) = units::split_figure(&line[time.start()..]);
        groups.insert("time".into(), figure.into());
        groups.entry("unit".into()).or_insert_with(|| match Unit::parse(unit) {
            Unit::Time(unit) => unit,
            _ => unit.into(),
        });
    }
    groups.entry("name".into()).or_insert_with(|| name_in(line, regex, &captures));
    let is_size = |group: &&str| {
        let Some(captured) = captures.name(group).filter(|_| captures.name("time").is_some()) else {
            return false;
        };
        let (_, unit) = units::split_figure(&line[captured.start()..]);
        let is_rate = unit.contains('/') || matches!(Unit::parse(unit), Unit::Rate { .. } | Unit::Time(_));
        let is_measured = is_rate || is_reserved(group) || field::is_measurement(group) || is_counter(group);
        !is_measured && !captured.as_str().contains('.')
    };
    regex.capture_names().flatten().filter(is_size).collect()
}

/// The words of the match before its time, or if it has none, those of the line. Groups are left out, and so are
/// numbers that are no sizes.
fn name_in(line: &str, regex: &Regex, captures: &Captures<'_>) -> String {
    let whole = captures.get_match();
    let end = captures.name("time").map_or(whole.end(), |time| time.start());
    let start = if line[whole.start()..end].contains(char::is_alphabetic) { whole.start() } else { 0 };
    let groups: Vec<_> = regex.capture_names().flatten().filter_map(|group| captures.name(group)).collect();
    let outside = line.char_indices().filter(|(at, _)| (start..end).contains(at));
    let text: String = outside
        .map(|(at, letter)| if groups.iter().any(|own| own.range().contains(&at)) { ' ' } else { letter })
        .collect();
    let (mut words, mut follows_counter) = (Vec::new(), false);
    for word in text.split_whitespace() {
        let word = word.trim_matches([':', '=', ',', ';', '-', '|', '#']);
        let (label, value) = word.rsplit_once('=').unwrap_or(("", word));
        let is_number =
            value.trim_matches(['[', ']', '(', ')']).starts_with(|first: char| first.is_ascii_digit());
        let is_size = !follows_counter && !is_counter(label) && !value.contains(['.', ':', '/', '-']);
        if word.contains(char::is_alphanumeric) && (is_size || !is_number) {
            words.push(word);
        }
        follows_counter = is_counter(word);
    }
    if words.is_empty() { "time".into() } else { words.join(" ") }
}

fn is_counter(word: &str) -> bool {
    let word = word.trim_start_matches(['[', '(']).to_lowercase();
    let endings = ["", "s", "ation", "ations", "eat", "eats", "etition", "etitions"];
    COUNTERS.iter().filter_map(|start| word.strip_prefix(start)).any(|ending| endings.contains(&ending))
}

/// A pattern for `--match` that reads the first time in `line`, and in the lines that differ only in their numbers.
pub fn pattern_for(line: &str) -> Option<String> {
    let before = &line[..units::first_time(line)?.start];
    // What stands in brackets at the start is mostly a time stamp or a process.
    let before = if before.starts_with('[') { before.rsplit(']').next()? } else { before }.trim_start();
    let starts = before.match_indices(' ').map(|(at, _)| at + 1).filter(|&at| !before[at..].starts_with(' '));
    let starts: Vec<usize> = [0].into_iter().chain(starts).filter(|&at| at < before.len()).collect();
    let before = &before[starts.get(starts.len().saturating_sub(SUGGESTED_WORDS)).copied().unwrap_or(0)..];
    let general = crate::text::pattern(r"\b[0-9][0-9.]*| +");
    let mut pattern = String::new();
    let mut copied = 0;
    for piece in general.find_iter(before) {
        pattern += &regex::escape(&before[copied..piece.start()]);
        pattern += if piece.as_str().starts_with(' ') { " +" } else { "[0-9.]+" };
        copied = piece.end();
    }
    Some(format!(r"{pattern}{}(?<time>[0-9][0-9.e+-]* ?[a-zµμ]+)", regex::escape(&before[copied..])))
}
