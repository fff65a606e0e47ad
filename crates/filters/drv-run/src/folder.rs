//! A build's folder, and where a file lies among such folders.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

/// The loader splits a search path at `:` and `;`, and expands `$`.
const NOT_IN_SEARCH_PATHS: [u8; 3] = *b":;$";

pub struct Folder {
    /// The path that commands get. It is absolute, and fit for a search path.
    pub path: PathBuf,
    /// The path without links.
    pub real: PathBuf,
    /// This holds the link that `path` is, if the folder's own name is not fit.
    _link_folder: Option<TempDir>,
}

impl Folder {
    /// A shell leaves the `~` in `--prefix old=~/v1` alone, so it is expanded here.
    pub fn new(given: &Path) -> Result<Self> {
        let expanded = given.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        let path = std::path::absolute(expanded.as_deref().unwrap_or(given))
            .context("an install folder is empty")?;
        ensure!(path.is_dir(), "the install folder {} does not exist", given.display());
        let real = path.canonicalize().with_context(|| format!("cannot read {}", given.display()))?;
        if is_fit(&path) {
            return Ok(Self { path, real, _link_folder: None });
        }
        let link_folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let path = std::path::absolute(link_folder.path().join("build"))?;
        ensure!(is_fit(&path), "a search path can hold neither {} nor a link in TMPDIR", given.display());
        symlink(&real, &path).with_context(|| format!("cannot make the link {}", path.display()))?;
        Ok(Self { path, real, _link_folder: Some(link_folder) })
    }
}

fn is_fit(path: &Path) -> bool {
    !path.as_os_str().as_encoded_bytes().iter().any(|byte| NOT_IN_SEARCH_PATHS.contains(byte))
}

/// The innermost of `folders` that holds `file`, and the file's path within it. The file itself may be a link
/// that leads elsewhere.
pub fn locate<'a>(file: &Path, folders: &[&'a Folder]) -> Option<(&'a Folder, PathBuf)> {
    let file = std::path::absolute(file).ok()?;
    let within = |path: &Path, root: fn(&Folder) -> &Path| {
        let holders = folders
            .iter()
            .filter_map(|&folder| Some((folder, path.strip_prefix(root(folder)).ok()?.to_owned())));
        holders.min_by_key(|(_, rest)| rest.components().count())
    };
    let real = file.parent()?.canonicalize().ok()?.join(file.file_name()?);
    within(&real, |folder| &folder.real).or_else(|| within(&file, |folder| &folder.path))
}
