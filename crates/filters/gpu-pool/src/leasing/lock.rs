//! Leases: one `flock` file per physical device, in a folder that all users share.
//!
//! The kernel drops a lock when the last process that has its file open is gone. Jobs inherit the file,
//! so no lock is ever stale and none is lost while a job runs.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::fs::OFlags;

use super::folder;
use super::holder::{Holder, Note};
use super::mark::Mark;

/// Nothing wakes a process that waits for a holder whose lock file is gone, so it looks this often.
const MARK_PAUSE: Duration = Duration::from_millis(20);

/// This process's access to one device's lock. Its slots share the lock; other processes never do.
pub struct Lock {
    folder: PathBuf,
    name: String,
    state: Mutex<State>,
}

struct State {
    files: Arc<Files>,
    holders: usize,
}

/// The open files of a lock.
pub struct Files {
    lock: File,
    /// A process locks this while it waits for `lock`, so that a busy pool cannot take the device back before a waiter.
    turnstile: File,
    mark: Mark,
    note: Note,
}

/// One holder's share of a [`Lock`].
pub struct Lease {
    lock: Arc<Lock>,
    pub files: Arc<Files>,
}

/// What others can see of a lock.
pub enum Use {
    Free,
    Held(Option<Holder>),
}

impl Lock {
    pub fn open(folder: &Path, name: &str) -> Result<Arc<Self>> {
        let state = Mutex::new(State { files: Files::open(folder, name)?, holders: 0 });
        Ok(Arc::new(Self { folder: folder.into(), name: name.into(), state }))
    }

    /// Opens the lock at which jobs that want several devices queue for this one. It is no lease of the device.
    pub fn open_queue_for_groups(&self) -> Result<Arc<Self>> {
        Self::open(&self.folder, &format!(".{}-groups", self.name))
    }

    /// Whether some process holds the lock called `name`, and which.
    pub fn use_of(folder: &Path, name: &str) -> Use {
        let file = folder::open_existing(&path_of(folder, name)).ok();
        let is_marked = Mark::open(folder, name).is_ok_and(|mark| mark.is_set_by_another());
        let is_locked = |file: &File| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
        // A lock without a mark is another program's, or lies on a file system without marks.
        if is_marked || file.as_ref().is_some_and(is_locked) {
            Use::Held(Holder::noted(folder, name))
        } else {
            Use::Free
        }
    }

    pub fn current_use(&self) -> Use {
        Self::use_of(&self.folder, &self.name)
    }

    /// Whether this process holds the lock. Its state is in use for as long as a thread waits for another holder.
    pub fn is_ours(&self) -> bool {
        self.state.try_lock().is_ok_and(|state| state.holders > 0)
    }

    /// Waits for the device.
    pub fn acquire(self: &Arc<Self>) -> Result<Lease> {
        let mut state = self.state();
        while state.holders == 0 {
            state.files.wait().with_context(|| format!("cannot lock {}", self.path().display()))?;
            if self.confirm(&mut state)? {
                break;
            }
            std::thread::sleep(MARK_PAUSE);
        }
        Ok(self.share(&mut state))
    }

    /// Takes the device if it is free and nobody waits for it.
    pub fn try_acquire(self: &Arc<Self>) -> Result<Option<Lease>> {
        let mut state = self.state();
        let is_ours = state.files.try_lock() && self.confirm(&mut state)?;
        Ok(is_ours.then(|| self.share(&mut state)))
    }

    /// Makes sure that the file which has just been locked excludes everybody, and unlocks it if not. A cleaner
    /// of /tmp may have removed it, or the file before it while somebody held that.
    fn confirm(&self, state: &mut State) -> Result<bool> {
        let id = |metadata: io::Result<fs::Metadata>| metadata.ok().map(|found| (found.dev(), found.ino()));
        let is_current = id(fs::symlink_metadata(self.path())) == id(state.files.lock.metadata());
        if is_current && state.files.mark.try_set() {
            return Ok(true);
        }
        let _ = state.files.lock.unlock();
        if !is_current {
            state.files = Files::open(&self.folder, &self.name)?;
        }
        Ok(false)
    }

    fn share(self: &Arc<Self>, state: &mut State) -> Lease {
        state.holders += 1;
        Lease { lock: Arc::clone(self), files: Arc::clone(&state.files) }
    }

    fn path(&self) -> PathBuf {
        path_of(&self.folder, &self.name)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Lease {
    /// Tells others what the device is used for from now on.
    pub fn announce(&self, command: &str) {
        self.files.note.write(command);
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut state = self.lock.state();
        state.holders -= 1;
        if state.holders == 0 {
            state.files.note.clear();
            state.files.mark.clear();
            let _ = state.files.lock.unlock();
        }
    }
}

impl Files {
    fn open(folder: &Path, name: &str) -> Result<Arc<Self>> {
        let path = path_of(folder, name);
        let open = || -> io::Result<Self> {
            Ok(Self {
                lock: folder::open_or_create(&path, OFlags::RDONLY)?,
                turnstile: folder::open_or_create(&path.with_extension("queue"), OFlags::RDONLY)?,
                mark: Mark::open(folder, name)?,
                note: Note::open(folder, name),
            })
        };
        Ok(Arc::new(open().with_context(|| format!("cannot open the lock file {}", path.display()))?))
    }

    /// The files that a job inherits, so that the lease lasts as long as the job.
    pub fn inherited(&self) -> impl Iterator<Item = &File> {
        // A process that dies closes its files in this order, so a waiter that gets the lock finds the mark gone.
        self.mark.files().chain([&self.lock])
    }

    fn wait(&self) -> io::Result<()> {
        self.turnstile.lock()?;
        let locked = self.lock.lock();
        self.turnstile.unlock()?;
        locked
    }

    fn try_lock(&self) -> bool {
        if self.turnstile.try_lock().is_err() {
            return false;
        }
        let locked = self.lock.try_lock();
        let _ = self.turnstile.unlock();
        locked.is_ok()
    }
}

fn path_of(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.lock"))
}
