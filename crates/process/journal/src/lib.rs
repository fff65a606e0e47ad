//! A file to which each finished piece of work is appended, so that the same command can go on after a kill.
//!
//! The first line is `# gpupipe journal VERSION IDENTITY`, where the identity is a JSON object that says what
//! the work depends on. Each further line is an entry, whose meaning is the filter's. An entry counts once
//! its newline is there.

pub mod lock;

use std::ffi::OsString;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

const MARK: &str = "# gpupipe journal ";
/// The newest version that this release reads, and the one that it writes.
const VERSION: u32 = 1;
const LINE_LIMIT: u64 = 128 << 20;

/// An open journal, locked against other runs.
pub struct Journal {
    name: String,
    file: File,
}

impl Journal {
    /// Opens or creates the journal of the work that `identity` describes, and hands each entry to `replay`
    /// with its place in the file. An entry that `replay` refuses is reported and left out, so that its work is done again.
    pub fn open(
        path: &Path,
        identity: &Value,
        mut replay: impl FnMut(&[u8], Range<u64>) -> Result<(), String>,
    ) -> Result<Self> {
        let name = path.display().to_string();
        let file = File::options().read(true).append(true).create(true).open(path);
        let mut journal =
            Self { file: file.with_context(|| format!("cannot open the journal {name}"))?, name };
        ensure!(journal.file.metadata()?.is_file(), "{}: a journal must be a plain file", journal.name);
        ensure!(lock::acquire(&journal.file), "{}: another run is using this journal", journal.name);
        let header = format!("{MARK}{VERSION} {identity}");
        let (mut reader, mut line, mut whole) = (BufReader::new(&journal.file), Vec::new(), 0);
        for number in 1.. {
            line.clear();
            let length = (&mut reader).take(LINE_LIMIT).read_until(b'\n', &mut line)? as u64;
            ensure!(
                length < LINE_LIMIT,
                "{}:{number}: the line is longer than the limit of 128 MiB",
                journal.name
            );
            let is_torn = !line.ends_with(b"\n");
            if number == 1 && !(is_torn && header.as_bytes().starts_with(&line)) {
                check_header(&line, identity).with_context(|| format!("{}:1", journal.name))?;
            }
            if is_torn {
                break;
            }
            whole += length;
            let entry = line.trim_ascii();
            if number == 1 || entry.is_empty() {
                continue;
            }
            if let Err(cause) = replay(entry, whole - length..whole) {
                cli::note!("{}:{number}: left out: {cause}", journal.name);
            }
        }
        journal.file.set_len(whole).with_context(|| format!("cannot write {}", journal.name))?;
        if whole == 0 {
            journal.append(format!("{header}\n").as_bytes())?;
        }
        Ok(journal)
    }

    /// The locked file. Whoever holds it open keeps the next run waiting.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// Adds an entry, which ends in its only newline, and returns once that is on the disk.
    pub fn append(&mut self, line: &[u8]) -> Result<()> {
        self.file
            .write_all(line)
            .and_then(|()| self.file.sync_data())
            .with_context(|| format!("cannot write {}", self.name))
    }
}

/// The identity of gpu-pool's journal for `command`.
pub fn pool_identity(command: &[OsString]) -> Value {
    let spelt = |word: &OsString| {
        word.to_str().map_or_else(|| word.as_encoded_bytes().escape_ascii().to_string(), str::to_owned)
    };
    serde_json::json!({ "command": command.iter().map(spelt).collect::<Vec<_>>(), "filter": "gpu-pool" })
}

/// The identity of the journal at `path`, or `None` if there is no journal yet.
pub fn identity_of(path: &Path) -> Result<Option<Value>> {
    let Ok(file) = File::open(path) else { return Ok(None) };
    let mut line = Vec::new();
    BufReader::new(file).take(LINE_LIMIT).read_until(b'\n', &mut line)?;
    if !line.ends_with(b"\n") {
        return Ok(None);
    }
    parse_header(&line).map(Some).with_context(|| format!("{}:1", path.display()))
}

/// Gives the journal at `path` another identity. The caller vouches that its entries still hold.
pub fn replace_identity(path: &Path, identity: &Value) -> Result<()> {
    let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(lock::acquire(&file), "{}: another run is using this journal", path.display());
    let mut entries = BufReader::new(&file);
    entries.skip_until(b'\n')?;
    let mut out = cli::Output::create(Some(path))?;
    writeln!(out, "{MARK}{VERSION} {identity}")?;
    std::io::copy(&mut entries, &mut out)?;
    Ok(out.finish()?)
}

fn parse_header(line: &[u8]) -> Result<Value> {
    let line = String::from_utf8_lossy(line);
    let parts = input::without_mark(&line).strip_prefix(MARK).and_then(|rest| rest.split_once(' '));
    let (version, stored) = parts.context("this is no journal; name another file")?;
    ensure!(
        version.parse().is_ok_and(|version: u32| version <= VERSION),
        "the journal has version {}; this release reads up to {VERSION}",
        cli::excerpt(version, 20)
    );
    serde_json::from_str(stored).context("the journal's first line is damaged")
}

fn check_header(line: &[u8], identity: &Value) -> Result<()> {
    let stored = parse_header(line)?;
    let Some(identity) = identity.as_object() else { return Ok(()) };
    for (key, value) in identity {
        ensure!(
            stored[key] == *value,
            "this is the journal of another {key} ({}); remove it or name another file",
            cli::excerpt(&stored[key].to_string(), 300)
        );
    }
    Ok(())
}
