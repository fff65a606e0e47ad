//! Leases: one `flock` file per physical device, in a folder that all users share.
//!
//! The kernel drops a lock when the last process that has its file open is gone. Jobs inherit the file,
//! so no lock is ever stale and none is lost while a job runs.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use rustix::fs::{Mode, OFlags};

const SHARED_FOLDER: &str = "/tmp/gpu-pool-locks";

/// Returns the lock folder, and makes it if need be.
pub fn folder() -> Result<PathBuf> {
    let chosen = std::env::var_os("GPU_POOL_LOCK_DIR").filter(|path| !path.is_empty());
    let folder = chosen.as_ref().map_or_else(|| SHARED_FOLDER.into(), PathBuf::from);
    let prepare = || -> Result<()> {
        if !folder.exists() {
            fs::create_dir_all(&folder)?;
            // As in /tmp, anyone can add a lock file, and nobody can remove another's.
            let _ = fs::set_permissions(&folder, Permissions::from_mode(0o1777));
        }
        ensure!(chosen.is_some() || fs::symlink_metadata(&folder)?.is_dir(), "it is not a folder");
        Ok(())
    };
    prepare().with_context(|| {
        format!("cannot use the lock folder {} (GPU_POOL_LOCK_DIR names another)", folder.display())
    })?;
    Ok(folder)
}

/// This process's access to one device's lock. Its slots share the lock; other processes never do.
pub struct Lock {
    path: PathBuf,
    state: Mutex<State>,
}

struct State {
    file: Arc<File>,
    /// A process locks this while it waits for `file`, so that a busy pool cannot take the device back before a waiter.
    turnstile: File,
    holders: usize,
}

/// One holder's share of a [`Lock`].
pub struct Lease {
    lock: Arc<Lock>,
    /// Jobs inherit this locked file.
    pub file: Arc<File>,
}

impl Lock {
    pub fn open(folder: &Path, name: &str) -> Result<Arc<Self>> {
        let path = folder.join(format!("{name}.lock"));
        let state =
            State::open(&path).with_context(|| format!("cannot open the lock file {}", path.display()))?;
        Ok(Arc::new(Self { path, state: Mutex::new(state) }))
    }

    /// Whether some process holds the lock called `name`.
    pub fn is_held(folder: &Path, name: &str) -> bool {
        let file = open_existing(&folder.join(format!("{name}.lock")));
        file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Waits for the device.
    pub fn acquire(self: &Arc<Self>) -> Result<Lease> {
        let mut state = self.state();
        let wait = |state: &mut State| -> io::Result<()> {
            loop {
                state.turnstile.lock()?;
                let locked = state.file.lock();
                state.turnstile.unlock()?;
                locked?;
                if self.is_current(&state.file) {
                    return Ok(());
                }
                state.file.unlock()?;
                *state = State::open(&self.path)?;
            }
        };
        if state.holders == 0 {
            wait(&mut state).with_context(|| format!("cannot lock {}", self.path.display()))?;
        }
        Ok(self.share(&mut state))
    }

    /// Takes the device if it is free and nobody waits for it.
    pub fn try_acquire(self: &Arc<Self>) -> Option<Lease> {
        let mut state = self.state();
        if state.turnstile.try_lock().is_err() {
            return None;
        }
        let locked = state.file.try_lock();
        let _ = state.turnstile.unlock();
        if locked.is_ok() { Some(self.share(&mut state)) } else { None }
    }

    /// Whether `file` is still the one at the lock's path. A cleaner of /tmp may have removed it, and a lock on a
    /// removed file excludes nobody.
    fn is_current(&self, file: &File) -> bool {
        let id = |metadata: io::Result<fs::Metadata>| {
            metadata.ok().map(|metadata| (metadata.dev(), metadata.ino()))
        };
        id(fs::symlink_metadata(&self.path)) == id(file.metadata())
    }

    fn share(self: &Arc<Self>, state: &mut State) -> Lease {
        state.holders += 1;
        Lease { lock: Arc::clone(self), file: Arc::clone(&state.file) }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut state = self.lock.state();
        state.holders -= 1;
        if state.holders == 0 {
            let _ = state.file.unlock();
        }
    }
}

impl State {
    fn open(path: &Path) -> io::Result<Self> {
        let file = Arc::new(open_or_create(path)?);
        Ok(Self { file, turnstile: open_or_create(&path.with_extension("queue"))?, holders: 0 })
    }
}

/// Opens read-only, which another user's file allows, and never follows a link that another user has planted.
fn open_existing(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
}

fn open_or_create(path: &Path) -> io::Result<File> {
    match open_existing(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        other => return other,
    }
    // The file appears under its name only once everyone may read it, whatever our umask.
    let file = tempfile::NamedTempFile::new_in(folder().map_err(io::Error::other)?)?;
    file.as_file().set_permissions(Permissions::from_mode(0o644))?;
    match file.persist_noclobber(path) {
        Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error),
        _ => open_existing(path),
    }
}
