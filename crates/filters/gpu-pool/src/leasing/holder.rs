//! Who holds a lock, with what and since when.
//!
//! A holder says so in a note beside the lock file. Each user has a note of their own, since nobody may write
//! another's files. A note is one line of JSON, which is empty while that user does not hold the lock.

use std::fmt;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use nix::unistd::{Uid, User};
use rustix::fs::OFlags;
use serde::{Deserialize, Serialize};

use super::folder;

const NOTE_VERSION: u32 = 1;
/// A note holds at most this many characters of a command.
const COMMAND_WIDTH: usize = 1000;
const NOTE_LIMIT: u64 = 64 << 10;

#[derive(Serialize, Deserialize)]
pub struct Holder {
    version: u32,
    /// A note's owner is its user, whatever it says.
    #[serde(skip)]
    pub user: String,
    /// The pool's process.
    pub pid: u32,
    pub command: String,
    /// When the job began, in RFC 3339.
    pub since: String,
}

/// This process's note on one lock. Leases work without it.
#[derive(Default)]
pub struct Note(Option<File>);

impl Note {
    pub fn open(folder: &Path, name: &str) -> Self {
        let user = Uid::effective().as_raw();
        let file = folder::open_or_create(&folder.join(format!("{}{user}", prefix(name))), OFlags::RDWR);
        let is_ours =
            |file: &File| file.metadata().is_ok_and(|found| found.uid() == user && found.nlink() == 1);
        Self(file.ok().filter(is_ours))
    }

    /// Says that `command` has the device from now on.
    pub fn write(&self, command: &str) {
        let holder = Holder {
            version: NOTE_VERSION,
            user: String::new(),
            pid: std::process::id(),
            command: cli::excerpt(command, COMMAND_WIDTH),
            since: humantime::format_rfc3339_millis(SystemTime::now().max(UNIX_EPOCH)).to_string(),
        };
        self.put(&serde_json::to_string(&holder).unwrap_or_default());
    }

    pub fn clear(&self) {
        self.put("");
        // Earlier releases left their commands behind the first line, with the values of variables.
        if let Some(file) = &self.0 {
            let _ = file.set_len(1);
        }
    }

    fn put(&self, line: &str) {
        if let Some(file) = &self.0 {
            let _ = file.write_all_at(format!("{line}\n").as_bytes(), 0);
        }
    }
}

impl Holder {
    /// The holder of the lock called `name`, by the newest note. A killed pool leaves its note behind.
    pub fn noted(folder: &Path, name: &str) -> Option<Self> {
        let read = |entry: fs::DirEntry| {
            entry.file_name().to_str()?.strip_prefix(&prefix(name))?;
            let file = folder::open_existing(&entry.path()).ok()?;
            let line = BufReader::new((&file).take(NOTE_LIMIT)).lines().next()?.ok()?;
            let holder: Self = serde_json::from_str(&line).ok()?;
            Some(Self { user: user_name(file.metadata().ok()?.uid()), ..holder })
        };
        fs::read_dir(folder).ok()?.flatten().filter_map(read).max_by(|a, b| a.since.cmp(&b.since))
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (since, command) = (cli::excerpt(&self.since, 30), cli::excerpt(&self.command, 80));
        write!(out, "{} (process {}, since {since}, for {command})", self.user, self.pid)
    }
}

fn prefix(name: &str) -> String {
    format!(".{name}.holder-")
}

fn user_name(id: u32) -> String {
    User::from_uid(id.into()).ok().flatten().map_or_else(|| id.to_string(), |user| user.name)
}
