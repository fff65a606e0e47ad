//! Finds an earlier run's files, and moves them aside.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// The folder for earlier files, unless the flow names another.
pub const FOLDER: &str = ".previous";

/// The files that `pattern` names, in order. A `*` in its last part stands for any text.
pub fn matching(pattern: &Path) -> Result<Vec<PathBuf>> {
    let name = pattern.file_name().unwrap_or_default().to_string_lossy();
    let Some((start, end)) = name.rsplit_once('*') else {
        return Ok(if is_there(pattern) { vec![pattern.to_owned()] } else { Vec::new() });
    };
    let folder = pattern.with_file_name(".");
    let unreadable = || format!("cannot read {}", folder.display());
    let mut files = Vec::new();
    for entry in fs::read_dir(&folder).with_context(unreadable)? {
        let name = entry.with_context(unreadable)?.file_name();
        if name.to_string_lossy().strip_prefix(start).is_some_and(|rest| rest.ends_with(end)) {
            files.push(pattern.with_file_name(name));
        }
    }
    files.sort();
    Ok(files)
}

/// Moves journals aside. They are large and repeat the results, so each replaces the one before it.
pub fn move_journals(files: &[PathBuf], previous: Option<&Path>) -> Result<()> {
    for file in files {
        move_into(&folder_for(file, previous), file)?;
    }
    Ok(())
}

/// Moves results aside. Those that they would replace go on into a new numbered folder.
pub fn move_results(files: &[PathBuf], previous: Option<&Path>) -> Result<()> {
    let mut numbered = None;
    for file in files {
        let folder = folder_for(file, previous);
        let older = folder.join(file.file_name().unwrap_or_default());
        if is_there(&older) {
            let numbered = match &numbered {
                Some(numbered) => numbered,
                None => numbered.insert(new_numbered_folder(&folder)?),
            };
            move_into(numbered, &older)?;
        }
        move_into(&folder, file)?;
    }
    Ok(())
}

fn folder_for(file: &Path, previous: Option<&Path>) -> PathBuf {
    previous.map_or_else(|| file.with_file_name(FOLDER), Path::to_owned)
}

/// Making the folder claims its number, also against a run of another model in the same folder.
fn new_numbered_folder(parent: &Path) -> Result<PathBuf> {
    let mut number = 1;
    loop {
        let folder = parent.join(format!("older-{number}"));
        match fs::create_dir(&folder) {
            Ok(()) => return Ok(folder),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            Err(error) => return Err(error).with_context(|| format!("cannot make {}", folder.display())),
        }
    }
}

fn move_into(folder: &Path, file: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    fs::rename(file, folder.join(file.file_name().unwrap_or_default()))
        .with_context(|| format!("cannot move {} to {}", file.display(), folder.display()))
}

/// Unlike `exists`, this also sees a link that leads nowhere.
fn is_there(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}
