//! The rule that an output never takes the place of a file that it is made from.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use crate::Output;

/// The files of a long run, each with what it is to the user. A bad output must not show only after the work is done.
#[derive(Default)]
pub struct TakenFiles(Vec<(&'static str, PathBuf)>);

impl TakenFiles {
    /// Adds inputs.
    pub fn add(&mut self, what: &'static str, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        self.0.extend(paths.into_iter().map(|path| (what, path.as_ref().into())));
    }

    /// Adds the output of `option`, if it can be written and would replace none of the others. It is not made yet.
    pub fn claim(&mut self, option: &'static str, path: &Path) -> Result<()> {
        // Opening and closing a named pipe would end its reader.
        if is_stream(path) {
            return Ok(());
        }
        Output::create(Some(path))?;
        if let Some((other, _)) = self.0.iter().find(|(_, other)| would_overwrite(path, other)) {
            bail!("{option} {} would overwrite {other}; name another file", path.display());
        }
        self.add(option, [path]);
        Ok(())
    }
}

/// Whether `path` is a standard stream, a pipe or a device, and so can be used only once.
pub fn is_stream(path: &Path) -> bool {
    path == "-" || (path.exists() && !path.is_file() && !path.is_dir())
}

/// Refuses an `output` that is one of `inputs`. A program leaves out the inputs whose edited form it writes.
pub fn refuse_to_overwrite(
    output: Option<&Path>,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<()> {
    let Some(output) = output else { return Ok(()) };
    for input in inputs {
        let input = input.as_ref();
        let name = if input == "-" { "on standard input".into() } else { input.to_string_lossy() };
        ensure!(
            !would_overwrite(output, input),
            "the output {} would overwrite the input {name}; name another file",
            output.display()
        );
    }
    Ok(())
}

/// Whether writing to `output` replaces the file `other`, under whatever names or links, and even if neither
/// exists yet. `-` is standard output for the first, and standard input for the second.
pub fn would_overwrite(output: &Path, other: &Path) -> bool {
    if output == "-" {
        return false;
    }
    let other = if other == "-" { Path::new("/dev/stdin") } else { other };
    match (output.metadata(), other.metadata()) {
        (Ok(ours), Ok(theirs)) => ours.is_file() && (ours.dev(), ours.ino()) == (theirs.dev(), theirs.ino()),
        (Err(_), Err(_)) => future_path(output).is_some_and(|path| Some(path) == future_path(other)),
        _ => false,
    }
}

/// The real path that a file will have once it is made.
fn future_path(path: &Path) -> Option<PathBuf> {
    let folder = std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?;
    Some(folder.join(path.file_name()?))
}
