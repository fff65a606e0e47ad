//! One input line.

use input::Line;
use records::{Record, field};

/// What an earlier run left in a record that is run again.
const RESULT_FIELDS: [&str; 27] = [
    field::PART,
    field::STATUS,
    field::ERROR,
    field::WARNING,
    field::TIME_MS,
    field::WALL_MS,
    field::SOLVER_ID,
    field::SOLVER_NAME,
    field::FDB_KEY,
    field::DEVICE,
    field::DEVICE_NAME,
    field::CPU_NAME,
    field::HOST,
    field::EXIT,
    field::SECONDS,
    field::LOG,
    field::LOG_FILE,
    field::RUN_ID,
    field::STARTED,
    field::NOT_STARTED,
    field::ONLY_PARTS,
    field::OWN_CODE,
    field::FOREIGN_CODE,
    field::DISTURBED,
    field::SM_CLOCK_MHZ,
    field::ENERGY_J,
    field::PEAK_MIB,
];

pub struct Case {
    /// `case`, and the fields that pass through.
    pub record: Record,
    /// The command's words, or why the line is no command.
    pub words: Result<Vec<String>, String>,
    /// The parts that are worth running, one a line, if not all are.
    pub only_parts: Option<String>,
}

impl Case {
    pub fn parse(line: &Line) -> Self {
        let mut record = Record::default();
        let mut only_parts = None;
        let words = fill(line.content().trim_ascii(), &mut record, &mut only_parts)
            .map(|words| take_name(words, &mut record))
            .map_err(|cause| format!("<stdin>:{}: {cause}", line.number));
        if record.text(field::CASE).is_none() {
            record.clear();
            record.set_text(field::CASE, String::from_utf8_lossy(line.content()).trim());
        }
        let command = if record.get(field::COMMAND).is_some() { field::COMMAND } else { field::CASE };
        let hidden = shell::hide_secrets(record.text(command).unwrap_or_default());
        record.set_text(command, &hidden);
        Self { record, words, only_parts }
    }

    /// The command as text, whether or not the case has a name.
    pub fn command(&self) -> &str {
        self.record.text(field::COMMAND).unwrap_or(self.text())
    }

    pub fn text(&self) -> &str {
        self.record.text(field::CASE).unwrap_or_default()
    }
}

/// Makes the NAME of `NAME: command` the case, and returns the command's words.
fn take_name(mut words: Vec<String>, record: &mut Record) -> Vec<String> {
    if let [first, command @ ..] = &words[..]
        && let Some(name) = first.strip_suffix(':')
        && !name.is_empty()
        && !command.is_empty()
        // A search path may end in a colon.
        && !(shell::assignment(first).is_some() && name.contains('/'))
    {
        record.set_text(field::CASE, name);
        record.set_text(field::COMMAND, &shell::join(command));
        words.remove(0);
    }
    words
}

fn fill(line: &[u8], record: &mut Record, only_parts: &mut Option<String>) -> Result<Vec<String>, String> {
    if line.starts_with(b"{") {
        records::parse_json(line, record)?;
        *only_parts = record.text(field::ONLY_PARTS).map(str::to_owned);
        // The commit in an earlier run's record is that of the build which ran then.
        if [field::RUN_ID, field::SECONDS].iter().all(|name| record.get(name).is_some()) {
            record.remove(field::COMMIT);
            record.remove(field::COMMIT_DATE);
            record.remove(field::COMMIT_SUBJECT);
        }
        let is_result = |name: &&str| RESULT_FIELDS.contains(name) || field::is_measurement(name);
        let stale: Vec<String> =
            record.iter().map(|(name, _)| name).filter(is_result).map(str::to_owned).collect();
        for name in &stale {
            record.remove(name);
        }
        let case = record.text(field::CASE).ok_or("the record has no \"case\"")?;
        return words_of(record.text(field::COMMAND).unwrap_or(case));
    }
    let text = str::from_utf8(line).map_err(|_| "the line is not UTF-8")?;
    let words = shell_words::split(text);
    // A trailing comment is no part of the case: editing it must not make a new one.
    let mut marks = text
        .match_indices('#')
        .map(|(at, _)| &text[..at])
        .filter(|start| start.ends_with([' ', '\t']))
        .take(16);
    let command = marks.find(|start| words.is_ok() && shell_words::split(start) == words).unwrap_or(text);
    record.set_text(field::CASE, command.trim_end());
    words_of(command)
}

/// The words of `command`. A value that a record hides is taken from the environment, if that has the same.
fn words_of(command: &str) -> Result<Vec<String>, String> {
    let mut known = shell::HiddenWords::default();
    if shell::is_hidden(command) {
        for (name, value) in std::env::vars_os() {
            known.learn(&shell::join([format!("{}={}", name.display(), value.display())]));
        }
    }
    let command = known.reveal(command);
    if shell::is_hidden(&command) {
        return Err("a value is hidden; export that variable, or give the line as it was written".into());
    }
    split(&command)
}

/// Splits `text` into words, unless a shell would do more than that.
pub fn split(text: &str) -> Result<Vec<String>, String> {
    let words = shell_words::split(text).map_err(|_| "a quote never closes")?;
    shell::check(text)?;
    Ok(words)
}
