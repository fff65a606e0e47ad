//! The files and folders in the user's checkout that git does not track, and what each of them is.

use std::path::{Path, PathBuf};

use anyhow::Result;
use git::Repository;
use walkdir::WalkDir;

/// A folder is judged by this many of its entries. One with more is large.
const MOST_ENTRIES: usize = 1000;
pub const MOST_SMALL_BYTES: u64 = 16 << 20;
/// A folder with one of these holds third-party packages.
const ENVIRONMENT_MARKS: [&str; 3] = ["pyvenv.cfg", "conda-meta", ".package-lock.json"];
/// A folder with one of these was written by a build system or by a gate.
const OUTPUT_MARKS: [&str; 4] = ["CMakeCache.txt", "build.ninja", "CACHEDIR.TAG", "journals/lock"];
const OUTPUT_NAMES: [&str; 2] = ["build", "__pycache__"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A virtual environment or the like, which both sides share.
    Environment,
    /// What a build made from the checkout's sources. It would make both sides run the same code.
    Output,
    /// A compiled module of a Python package, built in place.
    Extension,
    /// Scripts or sources.
    Code,
    /// Anything else.
    Data,
}

/// A file, or a folder in which git tracks nothing.
pub struct Untracked {
    /// Its path from the top of the checkout.
    pub path: PathBuf,
    pub kind: Kind,
    pub is_ignored: bool,
    /// Whether it is cheap to copy.
    pub is_small: bool,
}

/// All that git does not track in the checkout at `top`, other than the folder that holds the `builds`.
pub fn list(top: &Path, builds: &Path) -> Result<Vec<Untracked>> {
    let mut found = Vec::new();
    for (is_ignored, option) in [(false, "--no-empty-directory"), (true, "--ignored")] {
        let listed = Repository::at(top).paths(&[
            "ls-files",
            "-z",
            "--others",
            "--exclude-standard",
            "--directory",
            option,
        ])?;
        for path in listed.into_iter().filter(|path| !builds.starts_with(top.join(path))) {
            let walk = WalkDir::new(top.join(&path))
                .into_iter()
                .filter_entry(|entry| entry.file_name() != "__pycache__");
            let entries: Vec<_> = walk.flatten().take(MOST_ENTRIES).collect();
            let bytes: u64 =
                entries.iter().filter_map(|entry| entry.metadata().ok()).map(|about| about.len()).sum();
            let files: Vec<&Path> =
                entries.iter().map(walkdir::DirEntry::path).filter(|path| path.is_file()).collect();
            let kind = kind_of(&top.join(&path), &files, is_ignored);
            let is_small = entries.len() < MOST_ENTRIES && bytes <= MOST_SMALL_BYTES;
            found.push(Untracked { path, kind, is_ignored, is_small });
        }
    }
    Ok(found)
}

fn kind_of(path: &Path, files: &[&Path], is_ignored: bool) -> Kind {
    let has_any = |marks: &[&str]| marks.iter().any(|mark| path.join(mark).exists());
    if has_any(&ENVIRONMENT_MARKS) {
        return Kind::Environment;
    }
    if is_extension(path) {
        return Kind::Extension;
    }
    if has_any(&OUTPUT_MARKS) || (path.is_dir() && OUTPUT_NAMES.iter().any(|name| path.ends_with(name))) {
        return Kind::Output;
    }
    // Only now are the files opened, since an environment or a build has many.
    let (compiled, others): (Vec<&Path>, Vec<&Path>) = files.iter().partition(|file| is_compiled(file));
    let has_code = others.iter().any(|file| run_folder::is_program(file) || run_folder::is_source(file));
    if (!compiled.is_empty() && (is_ignored || !has_code))
        || (is_ignored && child::is_executable(path) && input::has_magic(path, &[b"#!"]))
    {
        Kind::Output
    } else if has_code {
        Kind::Code
    } else {
        Kind::Data
    }
}

/// Whether a compiler or a linker made the file.
pub fn is_compiled(file: &Path) -> bool {
    let ending = file.extension().unwrap_or_default();
    devices::COMPILED_ENDINGS.iter().any(|own| ending == *own)
        || input::has_magic(file, &[b"\x7fELF", b"!<ar"])
}

fn is_extension(path: &Path) -> bool {
    let is_in_package = path.with_file_name("__init__.py").exists();
    let has_tag = path.file_name().is_some_and(|name| name.to_string_lossy().contains(".cpython-"));
    path.extension().is_some_and(|ending| ending == "so") && (is_in_package || has_tag)
}
