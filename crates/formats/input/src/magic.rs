//! The first bytes of a file, which tell its kind.

use std::fs::File;
use std::io::Read;
use std::path::Path;

/// Whether the file at `path` can be read, and starts with one of `magics`.
pub fn has_magic(path: &Path, magics: &[&[u8]]) -> bool {
    let longest = magics.iter().map(|magic| magic.len()).max().unwrap_or(0);
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(longest as u64).read_to_end(&mut start));
    read.is_ok() && magics.iter().any(|magic| start.starts_with(magic))
}
