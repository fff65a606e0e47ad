//! A file to which each finished piece of work is appended, so that the same command can go on after a kill.
//!
//! The first line is `# gpupipe journal VERSION IDENTITY`, where the identity is a JSON object that says what
//! the work depends on. Each further line is an entry, whose meaning is the filter's. An entry counts once
//! its newline is there. The identity's `command` is stored with hashes in place of its variables' values.

pub mod lock;

use std::ffi::OsString;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

const MARK: &str = "# gpupipe journal ";
/// The newest version that this release reads, and the one that it writes.
const VERSION: u32 = 2;
const LINE_LIMIT: u64 = 128 << 20;
/// In a journal that began in version 1, this key of the identity holds [`Journal::as_of`].
const AS_OF: &str = "as_of";

/// A time in seconds and nanoseconds since 1970.
pub type Time = (i64, i64);

/// An open journal, locked against other runs.
pub struct Journal {
    name: String,
    file: File,
    /// Entries of version 1 have no fingerprint. They were last known to hold at this time.
    pub as_of: Time,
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
        let identity = &without_secrets(identity.clone());
        let mut as_of = Time::default();
        if let Some((version, stored)) = read_header(path)? {
            check_identity(&stored, identity).with_context(|| format!("{name}:1"))?;
            let stored = if version < VERSION { amend(path, |_| ())? } else { stored };
            as_of = serde_json::from_value(stored[AS_OF].clone()).unwrap_or_default();
        }
        let file = File::options().read(true).append(true).create(true).open(path);
        let mut journal =
            Self { file: file.with_context(|| format!("cannot open the journal {name}"))?, name, as_of };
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
                parse_header(&line)
                    .and_then(|(_, stored)| check_identity(&stored, identity))
                    .with_context(|| format!("{}:1", journal.name))?;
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
    without_secrets(json!({ "command": command.iter().map(spelt).collect::<Vec<_>>(), "filter": "gpu-pool" }))
}

/// The identity of the journal at `path`, or `None` if there is no journal yet.
pub fn identity_of(path: &Path) -> Result<Option<Value>> {
    Ok(read_header(path)?.map(|(_, identity)| identity))
}

/// Gives the journal at `path` the command of `identity`. The caller vouches that its entries still hold.
pub fn replace_command(path: &Path, identity: &Value) -> Result<()> {
    amend(path, |stored| stored["command"] = identity["command"].clone()).map(drop)
}

/// Notes that the entries without a fingerprint at `path` still hold. A file that is no journal is left alone.
pub fn vouch_for(path: &Path) -> Result<()> {
    if let Ok(Some((version, identity))) = read_header(path)
        && (version < VERSION || identity.get(AS_OF).is_some())
    {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        amend(path, |stored| stored[AS_OF] = json!([now.as_secs(), now.subsec_nanos()]))?;
    }
    Ok(())
}

/// Writes the journal at `path` anew, in today's version and with a `change` to its identity, which it returns.
fn amend(path: &Path, change: impl FnOnce(&mut Value)) -> Result<Value> {
    let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    // The run that held the lock may have replaced the file.
    let is_ours = lock::acquire(&file) && file.metadata()?.ino() == path.metadata()?.ino();
    ensure!(is_ours, "{}: another run is using this journal", path.display());
    let (mut entries, mut header) = (BufReader::new(&file), Vec::new());
    entries.read_until(b'\n', &mut header)?;
    let (version, mut identity) = parse_header(&header)?;
    if version < VERSION {
        let metadata = file.metadata()?;
        identity[AS_OF] = json!([metadata.mtime(), metadata.mtime_nsec()]);
    }
    change(&mut identity);
    let mut out = cli::Output::create(Some(path))?;
    writeln!(out, "{MARK}{VERSION} {identity}")?;
    std::io::copy(&mut entries, &mut out)?;
    out.finish()?;
    Ok(identity)
}

fn without_secrets(mut identity: Value) -> Value {
    if let Some(Value::Array(words)) = identity.get_mut("command") {
        let hidden = shell::hide_all(&shell::join(words.iter().filter_map(Value::as_str)));
        *words = shell_words::split(&hidden).unwrap_or_default().into_iter().map(Value::from).collect();
    }
    identity
}

/// The version and the identity of the journal at `path`, if it has a whole first line.
fn read_header(path: &Path) -> Result<Option<(u32, Value)>> {
    // Opening a pipe would wait for its writer.
    let Some(Ok(file)) = path.is_file().then(|| File::open(path)) else { return Ok(None) };
    let mut line = Vec::new();
    BufReader::new(file).take(LINE_LIMIT).read_until(b'\n', &mut line)?;
    if !line.ends_with(b"\n") {
        return Ok(None);
    }
    parse_header(&line).map(Some).with_context(|| format!("{}:1", path.display()))
}

fn parse_header(line: &[u8]) -> Result<(u32, Value)> {
    let line = String::from_utf8_lossy(line);
    let parts = input::without_mark(&line).strip_prefix(MARK).and_then(|rest| rest.split_once(' '));
    let (version, stored) = parts.context("this is no journal; name another file")?;
    let version = version.parse().ok().filter(|&version| version <= VERSION).with_context(|| {
        format!("the journal has version {}; this release reads up to {VERSION}", cli::excerpt(version, 20))
    })?;
    let identity = serde_json::from_str(stored).context("the journal's first line is damaged")?;
    Ok((version, without_secrets(Value::Object(identity))))
}

fn check_identity(stored: &Value, identity: &Value) -> Result<()> {
    for (key, value) in identity.as_object().into_iter().flatten() {
        ensure!(
            stored[key] == *value,
            "this is the journal of another {key} ({}); remove it or name another file",
            cli::excerpt(&stored[key].to_string(), 300)
        );
    }
    Ok(())
}
