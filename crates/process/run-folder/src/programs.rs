//! Tells programs and sources from other files, and finds them in a folder.
//!
//! Other files do not count, since a benchmark may write its logs and data anywhere.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::previous;

/// These are the endings of code that is loaded or interpreted, and so needs no permission to execute.
const CODE_ENDINGS: [&str; 6] = ["kdb", "spv", "jar", "py", "sh", "pl"];
const SOURCE_ENDINGS: [&str; 8] = ["c", "cc", "cpp", "cxx", "h", "hpp", "in", "cmake"];
/// No program of a build lies in a folder of these names.
const SKIPPED_NAMES: [&str; 2] = [".git", previous::FOLDER];
/// The kernel makes up the files in these folders, and reading one can block.
const SYSTEM_FOLDERS: [&str; 3] = ["/dev", "/proc", "/sys"];
/// These programs of gpupipe run or carry other programs' work.
const OWN_PROGRAMS: &str = "gpu-pool drv-run log-parse csv-merge perf-diff tune-search kernel-cache kernel-run \
    kernel-trace algo-cache-edit akg-compile-classic akg-compile-mlir";

/// Whether `path` is a program of this installation of gpupipe. Those are not measured, so an upgrade voids no result.
pub fn is_gpupipes(path: &Path) -> bool {
    let Some(name) = OWN_PROGRAMS.split(' ').find(|name| path.ends_with(name)) else { return false };
    let own = std::env::current_exe().and_then(|this| this.with_file_name(name).canonicalize());
    own.is_ok_and(|own| path.canonicalize().is_ok_and(|real| real == own))
}

/// Whether `path` is a program, a script, a library or a compiled kernel.
pub fn is_program(path: &Path) -> bool {
    if !path.is_file() || is_made_by_the_kernel(path) {
        return false;
    }
    let is_versioned_library = path.file_name().unwrap_or_default().to_string_lossy().contains(".so.");
    let has_ending = ends_in(path, &CODE_ENDINGS) || ends_in(path, &devices::COMPILED_ENDINGS);
    child::is_executable(path) || has_ending || is_versioned_library || starts_as_code(path)
}

/// Whether `path` is a file that a compiler or CMake reads.
pub fn is_source(path: &Path) -> bool {
    has_source_ending(path) && path.is_file()
}

/// Whether `path` is named as such a file is.
pub fn has_source_ending(path: &Path) -> bool {
    ends_in(path, &SOURCE_ENDINGS)
        || ends_in(path, &devices::GPU_SOURCE_ENDINGS)
        || path.ends_with("CMakeLists.txt")
}

/// Whether `path` is named as a header is. Other sources in a folder of headers may be what a command generates.
pub fn is_header(path: &Path) -> bool {
    path.extension()
        .and_then(|ending| ending.to_str())
        .is_some_and(|ending| ending.starts_with('h') || ending.ends_with('h'))
        && has_source_ending(path)
}

fn ends_in(path: &Path, endings: &[&str]) -> bool {
    endings.iter().any(|ending| path.extension().unwrap_or_default() == *ending)
}

fn starts_as_code(path: &Path) -> bool {
    input::has_magic(path, &[b"\x7fELF", b"#!"])
}

fn is_made_by_the_kernel(path: &Path) -> bool {
    // Builds are often put in /dev/shm, which is an ordinary file system.
    SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder)) && !path.starts_with("/dev/shm")
}

/// The paths directly in `folder`, in order. A folder that cannot be read has none.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(folder) else { return Vec::new() };
    let mut paths: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The files at any depth in `root` that are `wanted`, also behind links, but not those in the folder `skipped`.
pub fn below(root: &Path, skipped: Option<&Path>, wanted: fn(&Path) -> bool) -> Vec<PathBuf> {
    let Ok(real_root) = root.canonicalize() else { return Vec::new() };
    let mut followed = HashSet::new();
    let mut folders = vec![root.to_owned()];
    let mut files = Vec::new();
    while let Some(folder) = folders.pop() {
        let Ok(real_folder) = folder.canonicalize() else { continue };
        for path in entries(&folder) {
            if !path.is_dir() {
                if wanted(&path) {
                    files.push(path);
                }
                continue;
            }
            let Ok(real) = path.canonicalize() else { continue };
            let is_skipped = skipped == Some(&path) || SKIPPED_NAMES.iter().any(|name| path.ends_with(name));
            // A link upwards would repeat what has been seen, or take in everything around the build.
            let leads_up = real_folder.starts_with(&real) || real_root.starts_with(&real);
            if is_skipped || is_made_by_the_kernel(&real) || leads_up {
                continue;
            }
            // Each target is followed once, which ends any circle of links.
            if !path.is_symlink() || followed.insert(real) {
                folders.push(path);
            }
        }
    }
    files
}
