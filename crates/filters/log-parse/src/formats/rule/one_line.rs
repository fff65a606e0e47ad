//! `--match`: a rule of one pattern. What a file of rules would state is taken from the line.

use anyhow::{Result, anyhow, ensure};
use records::{Settings, Status};
use regex::{Captures, Match, Regex};

use super::parser::is_reserved;
use super::{Groups, Rule, compile};
use crate::formats::units::{self, Unit};
use crate::formats::wording;

/// The remedy for lines of one name that differ in words that may be settings.
pub const REMEDY: &str = "capture a size behind the time in a group such as (?<n>[0-9]+), or capture the benchmark's \
    whole name in (?<name>...)";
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

/// What a line says of its benchmark, besides the name.
#[derive(Default)]
pub struct Stated {
    /// The captured numbers that are sizes, and are not in the name already.
    pub settings: Settings,
    /// The words that could be settings or outcomes: those behind the result that no group captures, and round times
    /// before it. Lines that differ in them may be no repetitions.
    pub doubtful: String,
}

/// Gives `groups` a unit and a name, if `regex` captures none in `line`. The name is what stands before the result.
pub fn complete(regex: &Regex, line: &str, groups: &mut Groups) -> Stated {
    let Some(captures) = regex.captures(line) else { return Stated::default() };
    if let Some(time) = captures.name("time") {
        let (figure, unit) = units::split_time(&line[time.start()..]);
        groups.insert("time".into(), figure);
        if let Unit::Time(unit) = Unit::parse(unit) {
            groups.insert("unit".into(), unit);
        }
        groups.entry("unit".into()).or_insert_with(|| unit.into());
    }
    let fields = fields(regex, &captures);
    let Some(result) = result(line, &fields) else { return Stated::default() };
    let has_name = captures.name("name").is_some();
    let mut stated = Stated::default();
    let (mut before, mut behind) = (line[..result].to_owned(), line.to_owned());
    for &(group, text) in &fields {
        let is_before = text.end() <= result;
        if text.start() == result || is_outcome(line, group, text, is_before) {
            if is_before {
                blank(&mut before, text);
            }
        } else if wording::is_number(text.as_str().trim()) && (has_name || !is_before) {
            stated.settings.set(group, text.as_str());
        }
        // The group of the result may reach to the end of the line, as `(?<time>.+)` does.
        if text.start() != result {
            blank(&mut behind, text);
        }
    }
    if !has_name {
        let name = wording::stable_words(&before).join(" ");
        groups.insert("name".into(), if name.is_empty() { "time".into() } else { name });
        stated.doubtful =
            [round_times(&line[..result]), possible_settings(&behind[result..])].concat().join(" ");
    }
    stated
}

/// What each group but the name has captured.
fn fields<'r, 'l>(regex: &'r Regex, captures: &Captures<'l>) -> Vec<(&'r str, Match<'l>)> {
    let groups = regex.capture_names().flatten().filter(|group| *group != "name");
    groups.filter_map(|group| Some((group, captures.name(group)?))).collect()
}

/// Where the result starts: the time, or else the first other figure that was measured, or else the last group.
fn result(line: &str, fields: &[(&str, Match<'_>)]) -> Option<usize> {
    let time = fields.iter().find(|(group, _)| *group == "time");
    let is_measured = |(group, text): &&(&str, Match<'_>)| {
        !wording::is_counter(group) && is_outcome(line, group, *text, false)
    };
    time.or_else(|| fields.iter().find(is_measured)).or(fields.last()).map(|(_, text)| text.start())
}

/// Whether what `group` captured is no setting. `is_before` says whether it stands before the result.
fn is_outcome(line: &str, group: &str, text: Match<'_>, is_before: bool) -> bool {
    let is_bare_decimal = text.as_str().contains('.') && !line[..text.start()].ends_with('=');
    wording::is_number(text.as_str().trim())
        && (is_reserved(group)
            || wording::varies(group, &line[text.start()..])
            || (is_bare_decimal && !is_before))
}

fn blank(line: &mut String, text: Match<'_>) {
    line.replace_range(text.range(), &" ".repeat(text.len()));
}

/// The words of `text`, which starts with a result, that could be settings. Behind a result, a decimal is another one
/// unless it is written like `density=0.1`.
fn possible_settings(text: &str) -> Vec<String> {
    let text = text.trim_start();
    let time = units::first_time(text).filter(|time| time.start == 0);
    let end = time.map_or_else(|| units::split_figure(text).0.len(), |time| time.end);
    let mut words = wording::stable_words(&text[end..]);
    words.retain(|word| !(wording::is_number(word) && word.contains('.')));
    words
}

/// The times in `text` that have no decimals, as that of `sleep 5 ms` has.
fn round_times(mut text: &str) -> Vec<String> {
    let mut times = Vec::new();
    while let Some(time) = units::first_time(text) {
        if !text[time.clone()].contains('.') {
            times.push(text[time.clone()].to_owned());
        }
        text = &text[time.end..];
    }
    times
}

/// A pattern for `--match` that reads the first time in `line`, and in the lines that differ only in their numbers.
/// It captures the settings that stand behind the time, such as `n=10`.
pub fn pattern_for(line: &str) -> Option<String> {
    let time = units::first_time(line)?;
    let before = &line[..time.start];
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
    pattern += &regex::escape(&before[copied..]);
    pattern += "(?<time>[0-9][0-9.e+-]* ?[a-zµμ]+)";
    for word in possible_settings(&line[time.start..]) {
        let Some((name, _)) = word.trim_start_matches(['(', '[']).split_once('=') else { continue };
        let group = format!("(?<{name}>");
        let is_identifier = name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        if is_identifier && !is_reserved(name) && !pattern.contains(&group) {
            pattern += &format!(r".*?\b{name}={group}[\w.+-]+)");
        }
    }
    Some(pattern)
}
