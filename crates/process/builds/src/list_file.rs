//! A list of the files that gpupipe has put into a tree, so that a later run can take them out again.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cli::paths::{from_text, to_text};

pub struct ListFile<'a> {
    tree: &'a Path,
    file: PathBuf,
}

impl<'a> ListFile<'a> {
    /// The list that is kept at `name` in `tree`.
    pub fn at(tree: &'a Path, name: &str) -> Self {
        Self { tree, file: tree.join(name) }
    }

    /// The paths from the top of the tree.
    pub fn read(&self) -> Vec<PathBuf> {
        fs::read_to_string(&self.file).unwrap_or_default().split_terminator('\0').map(from_text).collect()
    }

    /// Call this before the files are made, so that a kill leaves none that is not listed.
    pub fn write(&self, paths: &[PathBuf]) -> Result<()> {
        let text: String = paths.iter().map(|path| to_text(path) + "\0").collect();
        fs::write(&self.file, text).with_context(|| format!("cannot write {}", self.file.display()))
    }

    /// Removes the listed files, and then the list.
    pub fn remove_all(&self) -> Result<()> {
        for path in self.read() {
            remove_in(self.tree, &path)?;
        }
        remove(&self.file)
    }
}

/// Whether a link leads to `path` from `top`. It may lead to the user's own files, which must not be written.
pub fn is_behind_link(top: &Path, path: &Path) -> bool {
    path.ancestors().skip(1).any(|folder| folder != "" && top.join(folder).is_symlink())
}

/// Removes `path` from `tree`, unless it lies behind a link.
pub fn remove_in(tree: &Path, path: &Path) -> Result<()> {
    if is_behind_link(tree, path) { Ok(()) } else { remove(&tree.join(path)) }
}

/// Removes a file, a link or a folder, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    let removed: io::Result<()> = match path.symlink_metadata() {
        Ok(about) if about.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(()),
        Err(error) => Err(error),
    };
    removed.with_context(|| format!("cannot remove {}", path.display()))
}
