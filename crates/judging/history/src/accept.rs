//! The table of `--accept`: the slowdowns that were intended, and the cases that were renamed.

use std::cell::Cell;
use std::path::Path;

use anyhow::Result;
use compare::model::title;
use indexmap::IndexSet;
use input::Input;
use records::{Reader, Record, field};
use wildmatch::WildMatch;

use crate::commits::Commits;
use crate::order::Locator;
use crate::tracks::Track;

/// The rows of the table. They remember whether they have matched.
#[derive(Default)]
pub struct Table {
    rows: Vec<Row>,
}

pub struct Row {
    /// Its file and line, followed by its pattern, to begin a message with.
    origin: String,
    pattern: String,
    matcher: WildMatch,
    pub reason: String,
    action: Action,
    pub has_matched: Cell<bool>,
}

/// A rename accepts nothing, so that it cannot hide a slowdown that came with it.
enum Action {
    /// `shown_by` is the first measured commit that has the commit `name` in it, if there is one.
    Accept {
        name: String,
        shown_by: Option<usize>,
    },
    Rename {
        was: String,
    },
}

impl Row {
    /// What `name` was called before, if this row renames it.
    fn former_name(&self, name: &str) -> Option<String> {
        let Action::Rename { was } = &self.action else { return None };
        match self.pattern.split_once('*') {
            Some((start, end)) => Some(was.replace('*', name.strip_prefix(start)?.strip_suffix(end)?)),
            None => self.matcher.matches(name).then(|| was.clone()),
        }
    }
}

impl Table {
    /// Reads the table at `path`, and looks up its commits among `commits`.
    pub fn read(path: &Path, commits: &Commits, repository: Option<&Path>) -> Result<Self> {
        let locator = Locator::new(commits.results.keys().map(String::as_str).collect(), repository);
        let mut reader = Reader::new(Input::open(path)?)?;
        let (mut record, mut rows) = (Record::default(), Vec::new());
        while reader.read(&mut record)? {
            let required = |name: &str| {
                cell(&record, name).ok_or_else(|| reader.error(format!("the row has no \"{name}\"")))
            };
            let pattern = required(field::CASE)?;
            let action = if let Some(was) = cell(&record, "was") {
                let stars = |text: &str| text.matches('*').count();
                if stars(&was) > 1 || stars(&was) != stars(&pattern) {
                    return Err(reader.error("a rename needs one * in both \"case\" and \"was\", or none"));
                }
                Action::Rename { was }
            } else {
                let name = required(field::COMMIT)?;
                let shown_by = locator.first_with(&name).map_err(|cause| reader.error(cause))?;
                Action::Accept { name, shown_by }
            };
            rows.push(Row {
                origin: reader.error(format!("\"{pattern}\"")).to_string(),
                matcher: WildMatch::new(&pattern),
                pattern,
                reason: required("reason")?,
                action,
                has_matched: Cell::new(false),
            });
        }
        Ok(Self { rows })
    }

    /// The rows that accept a step of `track`, each with the index of the first point that can show the step.
    pub fn steps_of(&self, track: &Track) -> Vec<(usize, &Row)> {
        let part = track.part.text();
        let title = title(&track.case, part.as_deref());
        let mut names: IndexSet<String> = [track.case.clone(), title].into();
        names.extend(part.as_deref().map(str::to_owned));
        // A row that was written before a rename still holds.
        for row in self.rows.iter().rev().chain(&self.rows) {
            names.extend(Vec::from_iter(names.iter().filter_map(|name| row.former_name(name))));
        }
        let mut steps = Vec::new();
        for row in &self.rows {
            if let Action::Accept { shown_by: Some(commit), .. } = row.action
                && names.iter().any(|name| row.matcher.matches(name))
            {
                steps.push((track.points.partition_point(|point| point.commit < commit), row));
            }
        }
        steps.retain(|&(index, _)| (1..track.points.len()).contains(&index));
        steps
    }

    /// Each name that `case` had before, with the row that says so.
    pub fn former_names<'a>(&'a self, case: &str) -> impl Iterator<Item = (String, &'a Row)> {
        self.rows.iter().filter_map(move |row| Some((row.former_name(case)?, row)))
    }

    /// A warning for each row that has had no effect.
    pub fn unused_rows(&self) -> impl Iterator<Item = String> {
        self.rows.iter().filter(|row| !row.has_matched.get()).map(|Row { origin, action, .. }| match action {
            Action::Accept { name, shown_by: None } => {
                format!("{origin} accepts nothing, since the commit {name} is not in this history")
            }
            Action::Accept { name, .. } => format!("{origin} matches no case that got worse at {name}"),
            Action::Rename { was } => format!("{origin} matches no case that follows one named \"{was}\""),
        })
    }
}

fn cell(record: &Record, name: &str) -> Option<String> {
    let (_, value) = record.iter().find(|(own, _)| field::same_name(own.trim(), name))?;
    Some(value.text.trim().to_owned()).filter(|text| !text.is_empty())
}
