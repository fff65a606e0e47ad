//! Lends two builds what only the user's checkout has, such as data, so that a command finds it in their trees.
//!
//! What is small is copied, so that a command which writes it changes neither the user's file nor the other
//! side's. The rest is linked.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use crate::list_file::{ListFile, is_behind_link};
use crate::untracked::{self, Kind, Untracked};

/// This file in a tree lists what it has been lent.
const LENT: &str = ".git/lent";

/// What the sides of one comparison may borrow.
pub struct Lending<'a> {
    /// The top of the user's checkout.
    pub top: &'a Path,
    /// The paths from the top that the commands name.
    pub named: &'a [PathBuf],
    /// The paths from the top that differ between the sides.
    pub changed: &'a [PathBuf],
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
        let outputs: Vec<_> = offered.extract_if(.., |entry| entry.kind == Kind::Output).collect();
        offered.extend(self.named_among(&outputs));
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
            !is_a_sides_own || !is_part_of_change(entry, &trees) || self.is_named(entry)
        });
        for tree in trees {
            self.lend_to(tree, &offered).with_context(|| format!("cannot fill {}", tree.display()))?;
        }
        Ok(Loan { _locks: locks })
    }

    fn lend_to(&self, tree: &Path, offered: &[Untracked]) -> Result<()> {
        let changed_source = self.changed.iter().find(|path| run_folder::has_source_ending(path));
        let mut lacking: Vec<(PathBuf, bool)> = Vec::new();
        for entry in offered {
            if let (Kind::Extension, Some(source)) = (entry.kind, changed_source) {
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
        let lacks = |entry: &&Untracked| lacking.iter().any(|(path, _)| path.starts_with(&entry.path));
        let may_be_generated =
            offered.iter().filter(lacks).any(|entry| entry.is_ignored && entry.kind == Kind::Code);
        for (path, is_copied) in lacking {
            let (from, to) = (self.top.join(&path), tree.join(&path));
            fs::create_dir_all(to.parent().unwrap_or(tree))?;
            if is_copied { copy(&from, &to)? } else { symlink(from, to)? }
        }
        if may_be_generated { self.touch_changed(tree) } else { Ok(()) }
    }

    /// An ignored source may have been generated from a changed file. This makes `make` generate the side's own.
    fn touch_changed(&self, tree: &Path) -> Result<()> {
        for path in self.changed.iter().filter(|path| !is_behind_link(tree, path)) {
            if tree.join(path).symlink_metadata().is_ok_and(|about| about.is_file()) {
                File::open(tree.join(path))?.set_modified(SystemTime::now())?;
            }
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
            _ if is_behind_link(tree, path) => {}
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

    /// The files among `outputs` that a command names and that are not compiled, such as a harness or its data.
    fn named_among(&self, outputs: &[Untracked]) -> Vec<Untracked> {
        let offer = |path: &PathBuf| {
            let file = self.top.join(path);
            let size = file.metadata().ok().filter(|about| about.is_file())?.len();
            let is_output = outputs.iter().any(|output| path.starts_with(&output.path));
            let is_small = size <= untracked::MOST_SMALL_BYTES;
            (is_output && !untracked::is_compiled(&file)).then(|| Untracked {
                path: path.clone(),
                kind: Kind::Data,
                is_ignored: true,
                is_small,
            })
        };
        self.named.iter().filter_map(offer).collect()
    }
}

/// Whether a file of the working tree is code, or joins committed files of its sort, as a new configuration does.
fn is_part_of_change(entry: &Untracked, trees: &[&Path]) -> bool {
    let has_its_sort = |tree: &&Path| {
        let file = tree.join(&entry.path);
        let mut others =
            file.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
        !file.exists() && others.any(|other| other.path().extension() == file.extension())
    };
    let is_new_file = !entry.is_ignored && entry.path.extension().is_some();
    entry.kind == Kind::Code || (is_new_file && trees.iter().any(has_its_sort))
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
