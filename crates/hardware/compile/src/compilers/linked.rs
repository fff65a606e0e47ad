//! The paths at which a link looks for the files that options name, by way of linker scripts too. A recent linker
//! lists the files that it read, but not where another would have come first.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::layout::Layout;
use super::locate::folders_in;
use super::options::Options;

/// A script that stands in for a library has a few lines.
const SCRIPT_LIMIT: u64 = 64 << 10;

/// Every path at which the linker may look for one, or why they cannot be known.
pub fn paths(options: &Options, layout: &Layout) -> Result<Vec<PathBuf>, String> {
    let own: Vec<PathBuf> =
        options.values(&["-L", "--library-path"]).into_iter().map(cli::paths::from_text).collect();
    let own = own.iter().map(PathBuf::as_path);
    let folders: Vec<&Path> = layout.library_dirs.iter().map(PathBuf::as_path).chain(own.clone()).collect();
    let library_path = folders_in("LIBRARY_PATH");
    let names = options.values(&["-l", "--library"]);
    let mut queue: Vec<PathBuf> = names.iter().flat_map(|name| library(name, &folders)).collect();
    queue.extend(options.files());
    // The user's folders come before those in which the driver's own libraries are.
    let first: Vec<&Path> = own.chain(library_path.iter().map(PathBuf::as_path)).collect();
    queue.extend(layout.libraries.iter().flat_map(|name| library(name, &first)));
    for script in options.values(&["-T", "--script", "--version-script", "--dynamic-list"]) {
        queue.extend(folders.iter().chain([&Path::new("")]).map(|folder| folder.join(script)));
    }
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
        if script_words(&start).contains(&"SEARCH_DIR") {
            return Err(format!("{} adds folders to the linker's search", path.display()));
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
fn script_words(bytes: &[u8]) -> Vec<&str> {
    const COMMANDS: [&str; 6] = ["INPUT", "GROUP", "INCLUDE", "STARTUP", "SEARCH_DIR", "SECTIONS"];
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).unwrap_or_default();
    // A source or header that an option names is no script, whatever words it has.
    let is_source = text.contains("#include") || text.contains("#define");
    let words = text.split(|letter: char| letter.is_whitespace() || "(),;\"".contains(letter));
    let named = words.skip_while(|word| is_source || !COMMANDS.contains(word));
    named.filter(|word| word.contains(char::is_alphabetic)).collect()
}
