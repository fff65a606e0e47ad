//! How the evaluations of one search take turns on the device, and so how many of them may run at once.
//!
//! A command declares that it takes turns by opening a file in a private folder. Until one has, evaluations run one
//! at a time, since their timings could overlap.

use std::fs::File;
use std::mem::MaybeUninit;
use std::path::PathBuf;

use anyhow::{Context, Result};
use records::tuning::LEASE_ENDING;
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use tempfile::TempDir;

use crate::args::Args;

const LOCK: &str = "lock";

/// What the command has declared. A later variant overrides an earlier one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Turns {
    Undeclared,
    /// It holds `$TUNE_LOCK` while it measures.
    ByLock,
    /// It runs under `gpu-pool --lease`.
    ByLease,
}

impl Turns {
    /// How many evaluations may run at once. `usual` is what [`usual_jobs`] gives.
    pub fn jobs(self, args: &Args, usual: usize) -> usize {
        match (self, args.jobs) {
            (Self::Undeclared, _) => 1,
            (_, Some(jobs)) => jobs.into(),
            (Self::ByLock, None) if args.serve => usual,
            (_, None) => 1,
        }
    }
}

/// The number of workers for a search whose groups' budgets add up to `budget`, unless the user gives one.
pub fn usual_jobs(budget: usize) -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).min(search::most_under_way(budget))
}

/// The folder with the lock, and with the files of each worker.
pub struct Folder(TempDir);

impl Folder {
    /// Makes the folder, and hands `declare` each new declaration as it is made.
    pub fn new(declare: impl Fn(Turns) + Send + 'static) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("tune-search-").tempdir();
        let folder = Self(folder.context("cannot make a temporary folder for the workers")?);
        let events = inotify::init(CreateFlags::CLOEXEC).context("cannot watch the workers' lock")?;
        let mut watched = Vec::new();
        for (ending, turns) in [("", Turns::ByLock), (LEASE_ENDING, Turns::ByLease)] {
            let path = folder.path(&format!("{LOCK}{ending}"));
            File::create(&path).context("cannot make the workers' lock")?;
            let watch = inotify::add_watch(&events, path, WatchFlags::OPEN | WatchFlags::ONESHOT);
            watched.push((watch.context("cannot watch the workers' lock")?, turns));
        }
        let listen = move || {
            let mut buffer = [MaybeUninit::uninit(); 512];
            let mut reader = inotify::Reader::new(&events, &mut buffer);
            while let Ok(event) = reader.next() {
                let is_opened = event.events().contains(inotify::ReadFlags::OPEN);
                if let Some((_, turns)) = watched.iter().find(|(watch, _)| is_opened && *watch == event.wd())
                {
                    declare(*turns);
                }
            }
        };
        std::thread::Builder::new().spawn(listen).context("cannot start a thread")?;
        Ok(folder)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn lock_file(&self) -> PathBuf {
        self.path(LOCK)
    }
}
