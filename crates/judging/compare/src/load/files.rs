//! The result files that a path stands for.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::twins;

/// Files with these extensions often lie beside results in a folder, and are not results.
const OTHER_EXTENSIONS: [&str; 7] = ["html", "md", "xml", "log", "png", "svg", "pdf"];

/// perf-gate's folder is known by these files. Its result is that of its new build, which is the first.
const GATE_FILES: [&str; 3] = ["new.jsonl", "old.jsonl", "samples.jsonl"];

/// `path` itself, or the result files in and below that folder, in natural order.
pub fn at(path: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    // A link could lead to a folder that has been read already.
    let mut seen = HashSet::new();
    let mut pending = vec![path.to_owned()];
    while let Some(next) = pending.pop() {
        if !next.is_dir() {
            files.push(next);
        } else if seen.insert(next.canonicalize().unwrap_or_else(|_| next.clone())) {
            pending.extend(entries(&next)?.into_iter().rev());
        }
    }
    ensure!(!files.is_empty(), "{}: the folder holds no result file", path.display());
    Ok(files)
}

/// The files of [`at`], and the results that are passed over for them. No output may replace any of these.
pub fn guarded_at(path: &Path) -> Result<Vec<PathBuf>> {
    let mut files = at(path)?;
    let mut passed_over = Vec::new();
    for file in &files {
        if path.is_dir() {
            passed_over.extend(twins::lesser_twins(file).into_iter().filter(|twin| twin.is_file()));
        }
        if let Some(folder) = file.parent().filter(|folder| is_of_a_gate(folder)) {
            passed_over.extend(GATE_FILES.map(|name| folder.join(name)));
        }
    }
    files.extend(passed_over);
    Ok(files)
}

fn is_of_a_gate(folder: &Path) -> bool {
    GATE_FILES.iter().all(|name| folder.join(name).is_file())
}

/// `path` itself, or the result files and folders directly in that folder, in natural order.
pub fn entries(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    if is_of_a_gate(path) {
        return Ok(vec![path.join(GATE_FILES[0])]);
    }
    let listing = fs::read_dir(path)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>());
    let mut entries = listing.with_context(|| format!("cannot read the folder {}", path.display()))?;
    entries.retain(|entry| is_result(entry));
    for entry in &entries {
        if let Some(twin) = twins::fuller_twin(entry) {
            twins::check(entry, &twin)?;
        }
    }
    entries.retain(|entry| twins::fuller_twin(entry).is_none());
    entries.sort_by_cached_key(|entry| natural_key(&entry.to_string_lossy()));
    Ok(entries)
}

fn is_result(entry: &Path) -> bool {
    let is_hidden = entry.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let is_compressed = entry.extension().is_some_and(|own| own == "gz");
    let uncompressed = if is_compressed { entry.with_extension("") } else { entry.to_owned() };
    let is_other_kind = uncompressed
        .extension()
        .is_some_and(|own| OTHER_EXTENSIONS.iter().any(|other| own.eq_ignore_ascii_case(other)));
    !is_hidden && !is_other_kind
}

/// A key that sorts `run9` before `run10`: numbers go by their length first, and before other text.
fn natural_key(name: &str) -> Vec<(usize, Vec<u8>)> {
    let mut key = Vec::new();
    for piece in name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        if piece[0].is_ascii_digit() {
            let digits: Vec<u8> = piece.iter().copied().skip_while(|&digit| digit == b'0').collect();
            key.push((digits.len(), digits));
        } else {
            key.push((usize::MAX, piece.to_vec()));
        }
    }
    key
}
