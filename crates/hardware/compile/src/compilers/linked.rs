//! The files that a link reads because an option names them, by way of linker scripts too.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::options::Options;

/// A script that stands in for a library has a few lines.
const SCRIPT_LIMIT: u64 = 64 << 10;

/// Every path at which the linker may look for one, or why they cannot be known. `folders` are the driver's.
pub fn paths(options: &Options, folders: &[PathBuf]) -> Result<Vec<PathBuf>, String> {
    let own = options.values(&["-L", "--library-path"]).into_iter().map(Path::new);
    let folders: Vec<&Path> = folders.iter().map(PathBuf::as_path).chain(own).collect();
    let names = options.values(&["-l", "--library"]);
    let mut queue: Vec<PathBuf> = names.iter().flat_map(|name| library(name, &folders)).collect();
    queue.extend(options.files());
    let mut paths = BTreeSet::new();
    while let Some(path) = queue.pop() {
        if !paths.insert(path.clone()) || !path.is_file() {
            continue;
        }
        let mut start = Vec::new();
        // The survey reports a file that cannot be read.
        let _ = File::open(&path).and_then(|file| file.take(SCRIPT_LIMIT).read_to_end(&mut start));
        if start.starts_with(b"!<thin>\n") {
            return Err(format!("{} is a thin archive", path.display()));
        }
        for word in script_words(&start) {
            match word.strip_prefix("-l") {
                Some(name) => queue.extend(library(name, &folders)),
                None => {
                    let places = folders.iter().copied().chain(path.parent()).chain([Path::new("")]);
                    queue.extend(places.map(|folder| folder.join(word)));
                }
            }
        }
    }
    Ok(paths.into_iter().collect())
}

fn library(name: &str, folders: &[&Path]) -> Vec<PathBuf> {
    let files = match name.strip_prefix(':') {
        Some(file) => vec![file.into()],
        None => vec![format!("lib{name}.so"), format!("lib{name}.a")],
    };
    files.iter().flat_map(|file| folders.iter().map(move |folder| folder.join(file))).collect()
}

/// The words of `bytes` that could name a file, if it is a linker script that names any.
fn script_words(bytes: &[u8]) -> impl Iterator<Item = &str> {
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).unwrap_or_default();
    text.split(|letter: char| letter.is_whitespace() || "(),\"".contains(letter))
        .skip_while(|word| !["INPUT", "GROUP"].contains(word))
        .filter(|word| word.starts_with("-l") || word.contains('.'))
}
