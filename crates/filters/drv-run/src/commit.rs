//! The commit that a build was made from, where that is known.

use std::env;
use std::path::Path;

use records::{Record, field};

/// The commit, with its date and subject, of the build `name` in `folder`. `others` are the other builds' folders.
///
/// All folders are real paths. The record is empty if nothing is known.
pub fn of_build(name: Option<&str>, folder: Option<&Path>, others: &[&Path], is_only_build: bool) -> Record {
    let mut suffixes = Vec::new();
    if let Some(name) = name {
        suffixes.push(format!("_{}", name.to_uppercase()));
    }
    if is_only_build {
        suffixes.push(String::new());
    }
    for suffix in suffixes {
        let variable = |name: &str| env::var(format!("{name}{suffix}")).unwrap_or_default();
        let commit = variable("DRV_RUN_COMMIT");
        if !commit.is_empty() {
            return fields(&commit, &variable("DRV_RUN_COMMIT_DATE"), &variable("DRV_RUN_COMMIT_SUBJECT"));
        }
    }
    folder.and_then(|folder| from_git(folder, others)).unwrap_or_default()
}

fn from_git(folder: &Path, others: &[&Path]) -> Option<Record> {
    let top = work_tree(folder)?;
    // Of two builds in one checkout at most one is of its HEAD, and nothing tells which.
    let is_shared = others.iter().any(|other| *other != folder && work_tree(other) == Some(top));
    if is_shared && top != folder {
        return None;
    }
    let head = git::Repository::at(top).commit("HEAD").ok()?;
    Some(fields(&head.hash, &head.date, &head.short_subject()))
}

/// The top of the git work tree that holds `folder`.
fn work_tree(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|ancestor| ancestor.join(".git").exists())
}

fn fields(commit: &str, date: &str, subject: &str) -> Record {
    let mut record = Record::default();
    record.set_text(field::COMMIT, commit);
    for (name, value) in [(field::COMMIT_DATE, date), (field::COMMIT_SUBJECT, subject)] {
        if !value.is_empty() {
            record.set_text(name, value);
        }
    }
    record
}
