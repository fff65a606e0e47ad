//! Lends two builds what only the user's checkout has, such as data, so that a command finds it in their trees.
//!
//! What is small is copied, so that a command which writes it changes neither the user's file nor the other
//! side's. The rest is linked.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use crate::list_file::ListFile;
use crate::untracked::{self, Kind, Untracked};

/// This file in a tree lists what it has been lent.
const LENT: &str = ".git/lent";

/// What the sides of one comparison may borrow.
pub struct Lending<'a> {
    /// The top of the user's checkout.
    pub top: &'a Path,
    /// The paths from the top that the commands name.
    pub named: &'a [PathBuf],
    /// A source of compiled code that differs between the sides, if there is one.
    pub changed_source: Option<PathBuf>,
    /// Whether a command has built the trees.
    pub are_built: bool,
}

/// Keeps other runs from changing what the trees have been lent.
pub struct Loan {
    _locks: Vec<File>,
}

/// The paths from the top of `tree` that it has been lent, and that are thus not its own.
pub fn lent_to(tree: &Path) -> Vec<PathBuf> {
    ListFile::at(tree, LENT).read()
}

pub(crate) fn take_back(tree: &Path) -> Result<()> {
    ListFile::at(tree, LENT).remove_all()
}

impl Lending<'_> {
    /// Replaces whatever the `trees` were lent before.
    pub fn lend(&self, mut trees: Vec<&Path>) -> Result<Loan> {
        // Two runs take the locks in the same order.
        trees.sort();
        trees.dedup();
        let builds = trees[0].ancestors().nth(2).unwrap_or(trees[0]);
        let mut offered = untracked::list(self.top, builds)?;
        offered.retain(|entry| entry.kind != Kind::Output || self.is_named_script(entry));
        if offered.is_empty() && trees.iter().all(|tree| lent_to(tree).is_empty()) {
            return Ok(Loan { _locks: Vec::new() });
        }
        let mut locks = Vec::new();
        for tree in &trees {
            locks.push(lock(tree)?);
            take_back(tree)?;
        }
        // A new module must not reach the old side, but a new benchmark is meant for both.
        offered.retain(|entry| {
            let is_a_sides_own = trees.iter().any(|tree| tree.join(&entry.path).exists());
            entry.kind != Kind::Code || !is_a_sides_own || self.is_named(entry)
        });
        for tree in trees {
            self.lend_to(tree, &offered).with_context(|| format!("cannot fill {}", tree.display()))?;
        }
        Ok(Loan { _locks: locks })
    }

    fn lend_to(&self, tree: &Path, offered: &[Untracked]) -> Result<()> {
        let mut lacking: Vec<(PathBuf, bool)> = Vec::new();
        for entry in offered {
            if let (Kind::Extension, Some(source)) = (entry.kind, &self.changed_source) {
                ensure!(
                    self.are_built,
                    "{} differs between the sides, and {} was built from your checkout; give --build",
                    source.display(),
                    entry.path.display()
                );
                continue;
            }
            let is_copied = entry.is_small && entry.kind != Kind::Environment;
            self.add_lacking(tree, &entry.path, is_copied, &mut lacking)?;
        }
        ListFile::at(tree, LENT).write(&Vec::from_iter(lacking.iter().map(|(path, _)| path.clone())))?;
        for (path, is_copied) in lacking {
            let (from, to) = (self.top.join(&path), tree.join(&path));
            fs::create_dir_all(to.parent().unwrap_or(tree))?;
            if is_copied { copy(&from, &to)? } else { symlink(from, to)? }
        }
        Ok(())
    }

    /// Adds `path` if `tree` lacks it, or else what the tree's folder of that name lacks.
    fn add_lacking(
        &self,
        tree: &Path,
        path: &Path,
        is_copied: bool,
        lacking: &mut Vec<(PathBuf, bool)>,
    ) -> Result<()> {
        match tree.join(path).symlink_metadata() {
            // Git may list a folder and also what is in it.
            Err(_) if lacking.iter().any(|(listed, _)| path.starts_with(listed)) => {}
            Err(_) => lacking.push((path.into(), is_copied)),
            Ok(own) if own.is_dir() && self.top.join(path).is_dir() => {
                for entry in fs::read_dir(self.top.join(path))? {
                    self.add_lacking(tree, &path.join(entry?.file_name()), is_copied, lacking)?;
                }
            }
            Ok(_) => {}
        }
        Ok(())
    }

    fn is_named(&self, entry: &Untracked) -> bool {
        self.named.iter().any(|named| named.starts_with(&entry.path))
    }

    /// Whether it is a harness of the user's own, which git ignores and a command names.
    fn is_named_script(&self, entry: &Untracked) -> bool {
        let file = self.top.join(&entry.path);
        self.is_named(entry) && file.is_file() && !untracked::is_compiled(&file)
    }
}

fn lock(tree: &Path) -> Result<File> {
    let file = File::create(tree.with_file_name("lending.lock"))?;
    if file.try_lock().is_err() {
        cli::note!("waiting for another run, which is using {}", tree.display());
        file.lock()?;
    }
    Ok(file)
}

/// Copies a file or a folder with its times, so that `make` sees which files are out of date.
fn copy(from: &Path, to: &Path) -> Result<()> {
    for entry in WalkDir::new(from).follow_root_links(false) {
        let entry = entry?;
        let target: PathBuf = to.join(entry.path().strip_prefix(from)?).components().collect();
        if entry.file_type().is_dir() {
            fs::create_dir(target)?;
        } else if entry.file_type().is_file() && fs::copy(entry.path(), &target).is_ok() {
            File::open(target)?.set_modified(entry.metadata()?.modified()?)?;
        } else {
            // A link, a socket or a file that only another user may read is left where it is.
            symlink(entry.path(), target)?;
        }
    }
    Ok(())
}
