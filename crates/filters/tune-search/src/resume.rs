//! The journal of a search, and which of its evaluations still hold.
//!
//! A line that starts with [`MADE_BY`] lists the state of the command's programs and sources. It speaks for the
//! evaluations after it, which are used only while those files are in that state.

use std::fs::File;
use std::path::Path;

use anyhow::Result;
use cli::note;
use input::{Input, Line};
use journal::Journal;
use records::Record;
use run_folder::{FileStates, UsedFiles};

use crate::args::Args;
use crate::evaluate::REPEAT;
use crate::group::{Run, Task};
use crate::objective::Objective;
use crate::space::Problem;

const MADE_BY: &str = "# made by ";
/// The values of a parameter with more than this many are not taken for the names of files.
const MOST_FILE_NAMES: usize = 256;

pub struct SearchJournal {
    journal: Journal,
    files: UsedFiles,
    /// What the journal's last line about the files says.
    made_by: Option<FileStates>,
    has_succeeded: bool,
}

impl SearchJournal {
    pub fn file(&self) -> &File {
        self.journal.file()
    }

    pub fn append(&mut self, line: &[u8], is_success: bool) -> Result<()> {
        // Once an evaluation has worked, the command has written all the files that it builds for itself.
        if !self.has_succeeded {
            let states = self.files.untouched();
            if self.made_by.as_ref() != Some(&states) {
                self.journal.append(format!("{MADE_BY}{}\n", serde_json::json!(states)).as_bytes())?;
                self.made_by = Some(states);
            }
        }
        self.has_succeeded |= is_success;
        self.journal.append(line)
    }
}

/// Evaluations that were made with the same files. A journal of version 1 does not say with which.
#[derive(Default)]
struct Section {
    made_by: Option<FileStates>,
    runs: Vec<(usize, Run)>,
    lines: Vec<u8>,
}

pub struct Resumed {
    pub journal: SearchJournal,
    /// Each evaluation with its group, in the order in which they ended.
    pub runs: Vec<(usize, Run)>,
    /// Their records, as they were printed.
    pub lines: Vec<u8>,
}

pub fn open(path: &Path, args: &Args, problem: &Problem, objective: &Objective) -> Result<Resumed> {
    let command: Vec<_> = args.command.iter().map(|word| word.to_string_lossy()).collect();
    let goal = if args.maximize.is_some() { "maximize" } else { "minimize" };
    let is_of_first_release = header(path).contains(&problem.first_fingerprint);
    let space = if is_of_first_release { &problem.first_fingerprint } else { &problem.fingerprint };
    let identity = serde_json::json!({
        "filter": "tune-search", "space": space, "command": command, "objective": [goal, objective.field],
    });
    let (mut sections, mut section, mut of_other_groups) = (Vec::new(), Section::default(), 0);
    let journal = Journal::open(path, &identity, |line, _| {
        if let Some(states) = line.strip_prefix(MADE_BY.as_bytes()) {
            // Nothing is known of the evaluations after a damaged line, so they match no files.
            let damaged = |_| FileStates::from([(String::new(), "the journal".into())]);
            let made_by = Some(serde_json::from_slice(states).unwrap_or_else(damaged));
            sections.push(std::mem::replace(&mut section, Section { made_by, ..Section::default() }));
            return Ok(());
        }
        let mut record = Record::default();
        records::parse_json(line, &mut record)?;
        let task = Task { point: problem.point_of(&record)?, is_repeat: record.get(REPEAT).is_some() };
        match problem.group_of(&record) {
            Some(group) => {
                section.runs.push((group, Run { task, value: objective.of(&record), record }));
                section.lines.extend([line, b"\n"].concat());
            }
            None => of_other_groups += 1,
        }
        Ok(())
    })?;
    let (files, made_by) = (UsedFiles::of(&possible_words(args, problem)), section.made_by.clone());
    let (mut runs, mut lines) = (Vec::new(), Vec::new());
    for section in sections.into_iter().chain([section]).filter(|section| !section.runs.is_empty()) {
        let changed = match &section.made_by {
            Some(states) => files.first_changed(states),
            None => files.first_younger_than(journal.as_of),
        };
        if let Some(file) = changed {
            let (file, count) = (cli::printable(file), section.runs.len());
            note!(
                "{}: {file} has changed, so {count} evaluations that were made before are not used",
                path.display()
            );
        } else {
            runs.extend(section.runs);
            lines.extend(section.lines);
        }
    }
    if !runs.is_empty() {
        note!("{} evaluations are in {} already", runs.len(), path.display());
    }
    if of_other_groups > 0 {
        note!(
            "{}: {of_other_groups} evaluations are of other groups; they stay there, unused",
            path.display()
        );
    }
    Ok(Resumed { journal: SearchJournal { journal, files, made_by, has_succeeded: false }, runs, lines })
}

/// The command's words, and what the parameters can make of them, as in `./bench-{TILE}`.
fn possible_words(args: &Args, problem: &Problem) -> Vec<String> {
    let command: Vec<String> = args.command.iter().map(cli::paths::to_text).collect();
    let mut words = command.clone();
    for parameter in problem.separate.iter().chain(&problem.tuned) {
        for value in parameter.texts().filter(|_| parameter.len() <= MOST_FILE_NAMES) {
            words.push(value.into());
            for placeholder in parameter.placeholders() {
                let asking = command.iter().filter(|word| word.contains(&placeholder));
                words.extend(asking.map(|word| word.replace(&placeholder, value)));
            }
        }
    }
    words
}

/// The first line of a journal, or nothing. Whatever is wrong with the file is reported when it is opened.
fn header(path: &Path) -> String {
    let mut line = Line::default();
    if path.is_file()
        && let Ok(mut input) = Input::open(&Path::new(".").join(path))
    {
        let _ = input.read(&mut line);
    }
    String::from_utf8_lossy(line.content()).into_owned()
}
