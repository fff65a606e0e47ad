//! Reads the make rule in which a compiler lists the headers that it read.

use std::path::{Path, PathBuf};

/// The prerequisites in a make rule that a compiler wrote, except its own temporary files.
pub fn read_depfile(path: &Path, scratch: &Path) -> Option<Vec<PathBuf>> {
    let text = std::fs::read(path).ok()?;
    let (mut words, mut word, mut rest) = (Vec::new(), Vec::new(), &text[..]);
    while !rest.is_empty() {
        let (byte, width) = match rest {
            [b'\\', b'\n', ..] => (None, 2),
            [b'\\', escaped @ (b' ' | b'\t' | b'#' | b':'), ..] | [b'$', escaped @ b'$', ..] => {
                (Some(*escaped), 2)
            }
            _ => (Some(rest[0]).filter(|byte| !byte.is_ascii_whitespace()), 1),
        };
        match byte {
            Some(byte) => word.push(byte),
            None => words.push(std::mem::take(&mut word)),
        }
        rest = &rest[width..];
    }
    words.push(word);
    let start = words.iter().position(|word| word.ends_with(b":"))? + 1;
    let files = words[start..].iter().filter(|word| !word.is_empty() && !word.ends_with(b":"));
    Some(
        files
            .map(|word| crate::inputs::as_path(word).to_owned())
            .filter(|path| !path.starts_with(scratch))
            .collect(),
    )
}

/// The files in a linker's rule. It has one on each line, and GNU's linker does not escape their blanks.
pub fn read_linker_depfile(path: &Path, scratch: &Path) -> Vec<PathBuf> {
    let text = std::fs::read(path).unwrap_or_default();
    let lines = text.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\\").unwrap_or(line));
    let mut files = read_depfile(path, scratch).unwrap_or_default();
    files.extend(lines.map(|line| crate::inputs::as_path(line.trim_ascii()).to_owned()));
    files.sort();
    files.dedup();
    files.retain(|file| !file.starts_with(scratch) && file.is_file());
    files
}
