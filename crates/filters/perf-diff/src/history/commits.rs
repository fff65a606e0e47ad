//! Which results belong to which commit, and in what order the commits came.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use records::field;

use crate::load::{Loader, Side, files};

const DEFAULT_COMMIT_COLUMN: &str = "commit";

/// The results of each commit by its name, oldest first.
pub type Commits = IndexMap<String, Side>;

/// Reads `inputs`. A record names its commit in `commit_column`, or else its file or folder does.
pub fn read_commits(inputs: &[PathBuf], commit_column: Option<&str>, loader: &mut Loader) -> Result<Commits> {
    // A single folder holds the commits. Among several, each folder is one commit.
    let paths = if let [only] = inputs { files::entries(only)? } else { inputs.to_vec() };
    let column = commit_column.unwrap_or(DEFAULT_COMMIT_COLUMN);
    let metric = loader.metric();
    let mut commits = Commits::new();
    for (path, path_name) in paths.iter().zip(names_of(&paths)) {
        let mut is_empty = true;
        loader.read(&files::at(path)?, |loader, record| {
            is_empty = false;
            // A table of one series needs no case column.
            let lacks_case = record.get(field::CASE).is_none();
            if lacks_case {
                record.set_text(field::CASE, &metric.name);
            }
            let own_name =
                record.iter().find(|(name, _)| field::same_name(name, column)).map(|(_, value)| value.text);
            if own_name.is_none() && commit_column.is_some() {
                return Err(format!("the record has no \"{column}\" to name its commit"));
            }
            let commit = commits.entry(own_name.unwrap_or(&path_name).to_owned()).or_default();
            if lacks_case && !commit.series.is_empty() {
                return Err("a commit has several rows, but no column \"case\" to tell them apart".into());
            }
            loader.add(record, commit)
        })?;
        if is_empty {
            // The commit before an empty newest one must not be taken for the newest.
            ensure!(Some(path) != paths.last(), "{}: the newest commit has no record", path.display());
            loader.warnings.insert(format!("{} has no record, and is left out", path.display()));
        }
    }
    Ok(commits)
}

/// A name for each path: its stem if all stems differ, else the whole path.
fn names_of(paths: &[PathBuf]) -> Vec<String> {
    let are_distinct = paths.iter().map(|path| stem(path)).collect::<HashSet<_>>().len() == paths.len();
    let name = |path: &PathBuf| match stem(path) {
        Some(stem) if are_distinct => stem,
        _ => path.display().to_string(),
    };
    paths.iter().map(name).collect()
}

fn stem(path: &Path) -> Option<String> {
    let stem = if path.is_dir() { path.file_name() } else { path.file_stem() };
    Some(stem?.to_string_lossy().into_owned())
}
