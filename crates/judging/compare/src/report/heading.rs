//! What was compared, in the words with which every report begins.

use crate::model::{Comparison, Provenance, Side};

/// A list names this many commits or devices, and counts the rest.
const MOST_NAMED: usize = 3;
/// A hash is cut to this many digits, which is unique even in a very large repository.
const HASH_DIGITS: usize = 12;
/// A command is cut after this many characters, so that a pull request's comment has room for its table.
const LONGEST_COMMAND: usize = 4000;

/// One line of a report's heading.
pub struct Fact {
    /// What it is about, such as `old`.
    pub name: &'static str,
    /// What it says.
    pub text: String,
}

impl Fact {
    /// The command that repeats the run.
    const COMMAND: &str = "command";
    /// A case that the table shortens.
    const CASE: &str = "case";

    pub(super) fn case(case: &str) -> Self {
        Self { name: Self::CASE, text: cli::excerpt(case, LONGEST_COMMAND) }
    }

    /// Whether a format with markup shows the text as code.
    pub(super) fn is_code(&self) -> bool {
        [Self::COMMAND, Self::CASE].contains(&self.name)
    }
}

pub(super) fn of_comparison(comparison: &Comparison) -> Vec<Fact> {
    let fact = |side: Side| {
        let (name, side) = (side.name(), &comparison.sides[side]);
        let mut parts = vec![side.label.clone()];
        parts.extend(commits(side));
        parts.extend(where_and_when(side));
        Fact { name, text: parts.join(", ") }
    };
    let command = comparison.command.iter();
    let command = command.map(|text| Fact { name: Fact::COMMAND, text: cli::excerpt(text, LONGEST_COMMAND) });
    Side::BOTH.map(fact).into_iter().chain(command).collect()
}

/// A commit's name, cut short if it is a whole hash.
pub fn short_commit(name: &str) -> &str {
    let is_whole_hash = name.len() >= 40 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_whole_hash { &name[..HASH_DIGITS] } else { name }
}

fn commits(side: &Provenance) -> Option<String> {
    let names: Vec<&str> = side.commits.iter().map(|commit| short_commit(commit)).collect();
    let subject = side.commit_subject.as_ref().map(|subject| format!(" ({subject})")).unwrap_or_default();
    match (&names[..], &side.commit_date) {
        ([], _) => None,
        ([only], Some(date)) => Some(format!("commit {only} of {date}{subject}")),
        ([only], None) => Some(format!("commit {only}{subject}")),
        _ => Some(format!("commits {}", list(&names))),
    }
}

/// The devices and the time of measuring, as far as the records give them.
pub fn where_and_when(side: &Provenance) -> Vec<String> {
    let mut parts = Vec::new();
    if !side.devices.is_empty() {
        parts.push(format!("on {}", list(&side.devices.iter().map(String::as_str).collect::<Vec<_>>())));
    }
    if let Some(started) = &side.started {
        let [first, last] = started.each_ref().map(|moment| to_the_minute(moment));
        parts.push(if first == last {
            format!("measured {first}")
        } else {
            format!("measured {first} to {last}")
        });
    }
    parts
}

/// `2026-11-02 13:05 UTC` for a moment in UTC and RFC 3339. Any other text stays as it is.
fn to_the_minute(moment: &str) -> String {
    match moment.get(.."YYYY-MM-DDTHH:MM".len()) {
        Some(start) if moment.ends_with('Z') => format!("{} UTC", start.replace('T', " ")),
        _ => moment.to_owned(),
    }
}

fn list(names: &[&str]) -> String {
    if names.len() > MOST_NAMED { cli::first_few(names, MOST_NAMED) } else { names.join(" and ") }
}
