//! Finds a commit that the user names among the measured ones, or between two of them.

use std::path::Path;

use super::{git, names};

/// Git takes no shorter start of a hash either.
const SHORTEST_PREFIX: usize = 4;

pub struct Locator<'a> {
    /// The names of the measured commits, oldest first.
    commits: Vec<&'a str>,
    repository: &'a Path,
    /// Their full hashes, if git knows them.
    ids: Option<Vec<String>>,
}

impl<'a> Locator<'a> {
    pub fn new(commits: Vec<&'a str>, repository: Option<&'a Path>) -> Self {
        let repository = repository.unwrap_or(Path::new("."));
        Self { ids: git::resolve(repository, &commits).ok(), commits, repository }
    }

    /// The index of the first measured commit that is `name` or comes after it. An ambiguous name is an error.
    pub fn first_with(&self, name: &str) -> Result<Option<usize>, String> {
        let Self { commits, repository, ids } = self;
        if let Some(index) = commits.iter().position(|commit| *commit == name) {
            return Ok(Some(index));
        }
        let hash = name.to_ascii_lowercase();
        let is_meant =
            |own: &str| hash.len() >= SHORTEST_PREFIX && (own.starts_with(&hash) || hash.starts_with(own));
        let meant: Vec<usize> =
            (0..commits.len()).filter(|&index| names::hashes(commits[index]).any(is_meant)).collect();
        let index = match (&meant[..], ids) {
            (&[only], _) => Some(only),
            (&[one, other, ..], _) => {
                return Err(format!("the commit {name} could be {} or {}", commits[one], commits[other]));
            }
            ([], Some(ids)) => git::count_without(repository, ids, name),
            ([], None) => self.count_numbered_before(name),
        };
        Ok(index.filter(|&index| index < commits.len()))
    }

    /// How many commits come before `name`, if their names and `name` are numbered or dated alike.
    fn count_numbered_before(&self, name: &str) -> Option<usize> {
        let ranks = names::sequence(&[&self.commits[..], &[name]].concat())?;
        let (own, measured) = ranks.split_last()?;
        measured.is_sorted().then(|| measured.partition_point(|rank| rank < own))
    }
}
