//! How the user's working tree differs from its commit: edits, and new files that git does not ignore.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cli::paths::to_text;
use git::Repository;

use crate::list_file::{ListFile, is_behind_link, remove_in};
use crate::untracked::{self, Kind};

/// This file in a tree lists what the last [`Edits::apply`] wrote or removed.
const APPLIED: &str = ".git/edited";

/// The files of a working tree that may differ from its commit.
#[derive(Default)]
pub struct Edits {
    top: PathBuf,
    /// Their paths from the top. A file that was deleted is among them.
    pub paths: Vec<PathBuf>,
}

impl Edits {
    /// The edits in the checkout at `top` since the commit `hash`. The folder of the `builds` may lie in it.
    pub fn find(top: &Path, hash: &str, builds: &Path) -> Result<Self> {
        let repository = Repository::at(top);
        let mut paths = Vec::new();
        for path in
            repository.paths(&["diff-index", "-z", "--name-only", "--ignore-submodules=none", hash, "--"])?
        {
            if !top.join(&path).join(".git").exists() {
                paths.push(path);
                continue;
            }
            let pinned = repository.ask(&["rev-parse", &format!("{hash}:{}", to_text(&path))]);
            let pinned =
                pinned.with_context(|| format!("commit the new submodule {} first", path.display()))?;
            let inner = Self::find(&top.join(&path), &pinned, builds)?;
            paths.extend(inner.paths.iter().map(|inner| path.join(inner)));
        }
        for new in untracked::list(top, builds)? {
            // Large data is lent to the build afterwards, and not copied.
            if !new.is_ignored && (new.kind == Kind::Code || (new.kind == Kind::Data && new.is_small)) {
                let literal = format!(":(literal){}", to_text(&new.path));
                let files = repository.paths(&[
                    "ls-files",
                    "-z",
                    "--others",
                    "--exclude-standard",
                    "--",
                    &literal,
                ])?;
                paths.extend(files.into_iter().filter(|file| !untracked::is_compiled(&top.join(file))));
            }
        }
        Ok(Self { top: top.into(), paths })
    }

    /// A hash of the edited files, which changes with any further edit.
    pub fn digest(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for path in &self.paths {
            let file = self.top.join(path);
            let (mode, link) =
                (file.symlink_metadata().map(|about| about.mode()).ok(), file.read_link().ok());
            let content = fs::read(&file).ok().filter(|_| link.is_none()).map(|bytes| blake3::hash(&bytes));
            hasher.update(format!("{path:?} {mode:?} {link:?} {content:?}\n").as_bytes());
        }
        hasher.finalize().to_string()
    }

    /// Removes the files that earlier edits have left in `tree`. A checkout then restores those of its commit.
    pub fn undo(tree: &Path) -> Result<()> {
        ListFile::at(tree, APPLIED).remove_all()
    }

    /// Makes `tree`, which holds the commit, like the working tree. Each copy is dated now, so a build sees it.
    pub fn apply(&self, tree: &Path) -> Result<()> {
        let list = ListFile::at(tree, APPLIED);
        list.write(&self.paths)?;
        for path in &self.paths {
            remove_in(tree, path)?;
        }
        for path in
            self.paths.iter().filter(|path| !is_behind_link(&self.top, path) && !is_behind_link(tree, path))
        {
            let (from, to) = (self.top.join(path), tree.join(path));
            let copy = || {
                fs::create_dir_all(to.parent().unwrap_or(tree))?;
                match from.read_link() {
                    Ok(target) => symlink(target, &to),
                    Err(_) => fs::copy(&from, &to).map(drop),
                }
            };
            if from.is_file() || from.is_symlink() {
                copy().with_context(|| format!("cannot copy {}", from.display()))?;
            }
        }
        Ok(())
    }
}
