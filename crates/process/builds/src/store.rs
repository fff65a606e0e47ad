//! The folder of kept builds. docs/stored-formats.md gives its format.

use std::fs::{self, File, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, thread};

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};

const FOLDER_VARIABLE: &str = "GPUPIPE_BUILDS";
const SIZE_VARIABLE: &str = "GPUPIPE_BUILDS_MAX_SIZE";
const DEFAULT_SIZE: &str = "50G";
/// This file marks a finished build. Its time is that of the build's last use.
const DONE: &str = "done";

/// What [`DONE`] holds. In version 1 it is empty.
#[derive(Serialize, Deserialize)]
struct Done {
    version: u32,
    bytes: u64,
    made: SystemTime,
    /// For a place that is built in again and again, a hash of the files that it was last built from.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    state: String,
}

/// A finished build, which no other run removes while this value lives.
pub struct Build {
    /// The folder with its programs.
    pub folder: PathBuf,
    /// The folder with its sources, which is `folder` too unless the build has installed something.
    pub tree: PathBuf,
    /// A file whose content changes whenever the build is made anew.
    pub stamp: PathBuf,
    /// Whether its folder is of version 1, so that a stored run knows it by its programs.
    pub is_of_version_1: bool,
    _lock: File,
}

/// The place of one build, finished or not.
pub struct Entry {
    home: PathBuf,
    pub lock: File,
}

/// What [`Entry::claim`] found.
#[derive(PartialEq, Eq)]
pub enum Claim {
    /// The build is finished, and others may use it too.
    Finished,
    /// The place is empty, and this process alone may build there.
    Empty,
}

pub struct Store {
    pub folder: PathBuf,
    most_bytes: u64,
}

impl Store {
    pub fn open() -> Result<Self> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let folder = variable(FOLDER_VARIABLE).or_else(|| cli::paths::cache_folder("builds"));
        let folder = folder.with_context(|| format!("there is no home folder; set {FOLDER_VARIABLE}"))?;
        let made = fs::create_dir_all(&folder).and_then(|()| folder.canonicalize());
        let size = env::var(SIZE_VARIABLE).unwrap_or(DEFAULT_SIZE.into());
        Ok(Self {
            folder: made.with_context(|| format!("cannot write in {}", folder.display()))?,
            most_bytes: cli::values::size(&size).map_err(|cause| anyhow!("{SIZE_VARIABLE}: {cause}"))?,
        })
    }

    pub fn entry(&self, name: &str) -> Result<Entry> {
        let lock = File::options()
            .append(true)
            .read(true)
            .create(true)
            .open(self.folder.join(format!("{name}.lock")));
        let lock = lock.with_context(|| format!("cannot write in {}", self.folder.display()))?;
        Ok(Entry { home: self.folder.join(name), lock })
    }

    /// Removes the least recently used builds until the rest fit the limit. Builds that are in use stay.
    pub fn trim(&self) -> Result<()> {
        let mut entries = Vec::new();
        for found in fs::read_dir(&self.folder)?.flatten() {
            let (name, home) = (found.file_name().to_string_lossy().into_owned(), found.path());
            // The user may have chosen a folder that holds other things too.
            if is_name_of_build(&name) && home.is_dir() {
                let last_use = home.join(DONE).metadata().and_then(|done| done.modified()).ok();
                entries.push((last_use, size_of(&home), name));
            }
        }
        entries.sort();
        let mut total: u64 = entries.iter().map(|(_, bytes, _)| bytes).sum();
        for (last_use, bytes, name) in entries {
            // An unfinished build is of no use to anybody.
            if total <= self.most_bytes && last_use.is_some() {
                break;
            }
            let entry = self.entry(&name)?;
            if entry.lock.try_lock().is_ok()
                && entry.is_finished() == last_use.is_some()
                && entry.remove().is_ok()
            {
                total -= bytes;
            }
        }
        Ok(())
    }
}

impl Entry {
    /// The commit's files, in which the build command runs.
    pub fn tree(&self) -> PathBuf {
        self.home.join("tree")
    }

    /// The folder into which the build command may install.
    pub fn prefix(&self) -> PathBuf {
        self.home.join("prefix")
    }

    pub fn log(&self) -> PathBuf {
        self.home.join("log")
    }

    fn is_finished(&self) -> bool {
        self.home.join(DONE).exists()
    }

    /// Waits while another run builds here. Users share the lock, and a builder has it alone.
    pub fn claim(&self) -> Result<Claim> {
        if self.lock.try_lock_shared().is_err() {
            cli::note!("waiting for another run, which is building {}", self.home.display());
        }
        loop {
            self.lock.lock_shared()?;
            if self.is_finished() {
                return Ok(Claim::Finished);
            }
            self.lock.unlock()?;
            // Waiting for the lock could mean waiting until another run has both built and measured.
            if self.lock.try_lock().is_ok() && !self.is_finished() {
                self.remove()?;
                fs::create_dir_all(self.prefix()).with_context(|| self.cannot_write())?;
                return Ok(Claim::Empty);
            }
            thread::sleep(Duration::from_millis(50));
        }
    }

    /// Takes a place that is built in again and again, and gives the state that it was last built from.
    pub fn claim_again(&self) -> Result<String> {
        if self.lock.try_lock().is_err() {
            cli::note!("waiting for another run, which is using {}", self.home.display());
            self.lock.lock()?;
        }
        if !self.is_finished() {
            self.remove()?;
        }
        Ok(read_done(&self.home).map(|done| done.state).unwrap_or_default())
    }

    /// Makes a place that was built in ready for the next build. Its tree stays, and counts as of no state.
    pub fn reopen(&self) -> Result<()> {
        crate::list_file::remove(&self.prefix())?;
        fs::create_dir_all(self.prefix()).with_context(|| self.cannot_write())?;
        if self.is_finished() { self.finish("") } else { Ok(()) }
    }

    /// Fails if the disk is full, since a build that fails then says nothing about its commit.
    pub fn check_room(&self) -> Result<()> {
        let probe = self.home.join("room");
        fs::write(&probe, vec![1; 1 << 20])
            .and_then(|()| fs::remove_file(probe))
            .with_context(|| self.cannot_write())
    }

    /// Marks the build as finished.
    pub fn finish(&self, state: &str) -> Result<()> {
        let mut out = cli::Output::create(Some(&self.home.join(DONE)))?;
        serde_json::to_writer(
            &mut out,
            &Done { version: 2, bytes: measure(&self.home), made: SystemTime::now(), state: state.into() },
        )?;
        writeln!(out)?;
        Ok(out.finish()?)
    }

    /// The finished build, which counts as used now.
    pub fn into_build(self) -> Build {
        // A build that another user made cannot be touched, and is as good.
        let _ = File::open(self.home.join(DONE)).and_then(|done| done.set_modified(SystemTime::now()));
        let has_installed = fs::read_dir(self.prefix()).is_ok_and(|mut files| files.next().is_some());
        Build {
            folder: if has_installed { self.prefix() } else { self.tree() },
            tree: self.tree(),
            stamp: self.home.join(DONE),
            is_of_version_1: read_done(&self.home).is_none(),
            _lock: self.lock,
        }
    }

    /// The mark goes first, so that a half-removed build does not pass for a whole one.
    pub fn remove(&self) -> Result<()> {
        // Go and Bazel leave folders that not even their owner may write in.
        let folders = walkdir::WalkDir::new(&self.home).into_iter().flatten();
        for folder in folders.filter(|found| found.file_type().is_dir()) {
            let _ = fs::set_permissions(folder.path(), Permissions::from_mode(0o700));
        }
        for removed in [fs::remove_file(self.home.join(DONE)), fs::remove_dir_all(&self.home)] {
            if removed.as_ref().is_err_and(|error| error.kind() != ErrorKind::NotFound) {
                return removed.with_context(|| self.cannot_write());
            }
        }
        Ok(())
    }

    fn cannot_write(&self) -> String {
        format!("cannot write in {}", self.home.display())
    }
}

/// A name is a commit's hash, and then shorter hashes after dashes.
fn is_name_of_build(name: &str) -> bool {
    name.find('-').is_some_and(|length| length >= 40)
        && name.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}

fn read_done(home: &Path) -> Option<Done> {
    serde_json::from_slice(&fs::read(home.join(DONE)).ok()?).ok()
}

fn size_of(home: &Path) -> u64 {
    read_done(home).map_or_else(|| measure(home), |done| done.bytes)
}

/// The bytes that `folder` takes on the disk.
fn measure(folder: &Path) -> u64 {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten();
    files.filter_map(|file| file.metadata().ok()).map(|about| about.blocks() * 512).sum()
}
