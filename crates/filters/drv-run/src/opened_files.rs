//! Sees which files of the user's checkout and of a side's own tree are opened during a run.
//!
//! It uses inotify, which needs no privilege and sees modules, sources and programs alike. It cannot say which
//! process opened a file, so the caller confirms a finding with a second run.

use std::collections::{BTreeSet, HashMap};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, Reader, WatchFlags};
use rustix::io::Errno;
use walkdir::WalkDir;

const BYTECODE_FOLDER: &str = "__pycache__";
const HINT: &str = "cannot watch which files a run opens (raise fs.inotify's limits, or give --trust-builds)";

/// Watches some folders below one top.
pub struct OpenedFiles {
    events: OwnedFd,
    /// The path from the top of each folder that is watched.
    folders: HashMap<i32, PathBuf>,
}

/// The path from the top of each folder in `trees`. Links are not followed.
pub fn folders_in(trees: &[&Path]) -> BTreeSet<PathBuf> {
    let mut folders = BTreeSet::new();
    for tree in trees {
        let walk = WalkDir::new(tree)
            .into_iter()
            .filter_entry(|entry| entry.file_type().is_dir() && entry.file_name() != ".git");
        folders.extend(
            walk.flatten().filter_map(|entry| Some(entry.path().strip_prefix(tree).ok()?.to_owned())),
        );
    }
    folders
}

impl OpenedFiles {
    /// Starts to watch those of `folders` that `top` has.
    pub fn watch(top: &Path, folders: &BTreeSet<PathBuf>) -> Result<Self> {
        let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).context(HINT)?;
        let mut watched = HashMap::new();
        for folder in folders.iter().flat_map(|folder| [folder.clone(), folder.join(BYTECODE_FOLDER)]) {
            match inotify::add_watch(&events, top.join(&folder), WatchFlags::OPEN | WatchFlags::ONLYDIR) {
                Ok(number) => drop(watched.insert(number, folder)),
                Err(Errno::NOENT | Errno::NOTDIR | Errno::ACCESS) => {}
                Err(error) => return Err(error).context(HINT),
            }
        }
        Ok(Self { events, folders: watched })
    }

    /// The paths from the top of the files that were opened. Python's bytecode stands for its source.
    pub fn finish(self) -> BTreeSet<PathBuf> {
        let mut buffer = vec![MaybeUninit::uninit(); 1 << 16];
        let (mut reader, mut files) = (Reader::new(&self.events, &mut buffer), BTreeSet::new());
        while let Ok(event) = reader.next() {
            let (Some(folder), Some(name)) = (self.folders.get(&event.wd()), event.file_name()) else {
                continue;
            };
            let file = folder.join(std::ffi::OsStr::from_bytes(name.to_bytes()));
            if folder.ends_with(BYTECODE_FOLDER) {
                files.insert(
                    folder.with_file_name(file.file_prefix().unwrap_or_default()).with_added_extension("py"),
                );
            } else if !event.events().contains(ReadFlags::ISDIR) {
                files.insert(file);
            }
        }
        files
    }
}
