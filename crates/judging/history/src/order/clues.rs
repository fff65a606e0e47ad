//! Collects what the inputs show of the order of their commits.

use std::path::Path;

use indexmap::IndexMap;
use records::{Record, field};

use super::{dates, git, names};

/// One way to order the commits: a rank for each, in the order in which they were read. Ranks may be equal.
pub struct Clue {
    /// It completes "ordered by".
    pub source: String,
    /// The error says why this clue cannot rank all commits.
    pub ranks: Result<Vec<i128>, String>,
}

impl Clue {
    fn new(source: &str, ranks: Result<Vec<usize>, String>) -> Self {
        Self {
            source: source.into(),
            ranks: ranks.map(|ranks| ranks.into_iter().map(|rank| rank as i128).collect()),
        }
    }
}

/// A file or folder among the inputs.
pub struct Source {
    pub path: String,
    /// The name that its commit has unless its records give one.
    pub name: String,
}

/// What is noted while the records are read.
#[derive(Default)]
pub struct Clues {
    pub sources: Vec<Source>,
    /// Whether the command line names the sources one by one, and not as a folder.
    are_named: bool,
    /// For each commit, the first of `sources` that has it.
    first_sources: Vec<usize>,
    has_source_of_several: bool,
    /// The source and the commit of the last record.
    latest: Option<(usize, usize)>,
    date_columns: IndexMap<String, DateColumn>,
}

#[derive(Default)]
struct DateColumn {
    /// The earliest date of each commit.
    dates: Vec<Option<dates::Instant>>,
    /// The last text that was read and its date, since most records repeat it.
    latest: (String, Option<dates::Instant>),
    complaint: Option<String>,
}

impl Clues {
    pub fn new(sources: Vec<Source>, are_named: bool) -> Self {
        Self { sources, are_named, ..Self::default() }
    }

    /// Notes a record. Commits must be numbered in the order in which they first appear.
    pub fn note(&mut self, record: &Record, source: usize, commit: usize) {
        if commit == self.first_sources.len() {
            self.first_sources.push(source);
        }
        self.has_source_of_several |=
            self.latest.is_some_and(|latest| latest.0 == source && latest.1 != commit);
        self.latest = Some((source, commit));
        for (name, value) in record.iter().filter(|(name, _)| dates::is_date_column(name)) {
            if value.text.trim().is_empty() {
                continue;
            }
            let known = self.date_columns.keys().position(|known| field::same_name(known, name));
            let index =
                known.unwrap_or_else(|| self.date_columns.insert_full(name.into(), DateColumn::default()).0);
            let column = &mut self.date_columns[index];
            if column.latest.0 != value.text {
                column.latest = (value.text.into(), dates::parse(value.text));
            }
            column.dates.resize(self.first_sources.len(), None);
            if let Some(date) = column.latest.1 {
                column.dates[commit] = Some(column.dates[commit].map_or(date, |earlier| earlier.min(date)));
            } else if column.complaint.is_none() {
                let (path, text) = (&self.sources[source].path, cli::excerpt(value.text, 40));
                column.complaint =
                    Some(format!("{path}: \"{text}\" is not a date like 2026-11-02T13:00:00+01:00"));
            }
        }
    }

    pub fn git(repository: &Path, commits: &[&str]) -> Clue {
        Clue::new("git", git::positions(repository, commits))
    }

    /// A clue for each column of dates but `started`, with `commit_date` first.
    pub fn dates(&self, commits: &[&str]) -> Vec<Clue> {
        let mut clues = self.columns(commits, |name| !field::same_name(name, field::STARTED));
        clues.sort_by_key(|clue| !field::same_name(&clue.source, field::COMMIT_DATE));
        clues
    }

    /// The clue of when the commits were measured, if the records say.
    pub fn started(&self, commits: &[&str]) -> Vec<Clue> {
        self.columns(commits, |name| field::same_name(name, field::STARTED))
    }

    fn columns(&self, commits: &[&str], is_wanted: impl Fn(&str) -> bool) -> Vec<Clue> {
        let mut clues = Vec::new();
        for (name, column) in self.date_columns.iter().filter(|(name, _)| is_wanted(name)) {
            let date = |(index, commit): (usize, &&str)| {
                column.dates.get(index).copied().flatten().ok_or_else(|| format!("{commit} has none"))
            };
            let ranks = match &column.complaint {
                Some(complaint) => Err(complaint.clone()),
                None => commits.iter().enumerate().map(date).collect(),
            };
            clues.push(Clue { source: name.clone(), ranks });
        }
        clues
    }

    pub fn commit_names(commits: &[&str]) -> Clue {
        Clue::new("their names", places_by_name(commits).ok_or_else(|| "these are no sequence".into()))
    }

    pub fn file_names(&self) -> Option<Clue> {
        self.by_source("their files' names", &self.places_by_file_name()?)
    }

    /// The order of the command line, unless a shell has sorted it by name.
    pub fn command_line(&self) -> Option<Clue> {
        if self.are_alphabetical() {
            None
        } else {
            self.by_source("the command line", &self.places_on_command_line()?)
        }
    }

    /// The order of the command line, even if a shell may have sorted it, unless that was by hash.
    pub fn alphabetical_command_line(&self) -> Option<Clue> {
        self.by_source("the command line, which is alphabetical", &self.places_on_command_line()?)
    }

    /// Whether the names or the command line show that `source` is not the newest.
    pub fn has_later_source(&self, source: usize) -> bool {
        let by_name =
            if self.are_named && !self.are_alphabetical() { None } else { self.places_by_file_name() };
        by_name
            .or_else(|| self.places_on_command_line())
            .is_some_and(|places| places[source] + 1 < places.len())
    }

    fn places_by_file_name(&self) -> Option<Vec<usize>> {
        places_by_name(&self.source_names())
    }

    fn source_names(&self) -> Vec<&str> {
        self.sources.iter().map(|source| source.name.as_str()).collect()
    }

    fn places_on_command_line(&self) -> Option<Vec<usize>> {
        let backwards: Vec<&str> = self.sources.iter().rev().map(|source| source.path.as_str()).collect();
        let is_sorted = self.are_alphabetical() || names::are_alphabetical(&backwards);
        let is_by_chance = is_sorted && names::are_misleading(&self.source_names());
        (self.are_named && !is_by_chance).then(|| (0..self.sources.len()).collect())
    }

    fn are_alphabetical(&self) -> bool {
        names::are_alphabetical(&self.sources.iter().map(|source| source.path.as_str()).collect::<Vec<_>>())
    }

    /// The order of files is that of commits only if no file has several.
    fn by_source(&self, source: &str, places: &[usize]) -> Option<Clue> {
        let ranks = self.first_sources.iter().map(|&source| places[source]).collect();
        (!self.has_source_of_several).then(|| Clue::new(source, Ok(ranks)))
    }
}

/// The place of each name, if all are dates or they are plainly a sequence.
fn places_by_name(all: &[&str]) -> Option<Vec<usize>> {
    let Some(dates) = all.iter().map(|name| dates::parse(name)).collect::<Option<Vec<_>>>() else {
        return names::sequence(all);
    };
    let mut sorted = dates.clone();
    sorted.sort_unstable();
    Some(dates.iter().map(|date| sorted.partition_point(|other| other < date)).collect())
}
