//! The folder of lock files, which all users share and any of them can plant files in.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rustix::fs::{Mode, OFlags};

const SHARED_FOLDER: &str = "/tmp/gpu-pool-locks";

/// Returns the lock folder, and makes it if need be.
pub fn prepare() -> Result<PathBuf> {
    let chosen = std::env::var_os("GPU_POOL_LOCK_DIR").filter(|path| !path.is_empty());
    let folder = chosen.as_ref().map_or_else(|| SHARED_FOLDER.into(), PathBuf::from);
    let make = || -> Result<()> {
        if !folder.exists() {
            fs::create_dir_all(&folder)?;
            // As in /tmp, anyone can add a lock file, and nobody can remove another's.
            let _ = fs::set_permissions(&folder, Permissions::from_mode(0o1777));
        }
        ensure!(chosen.is_some() || fs::symlink_metadata(&folder)?.is_dir(), "it is not a folder");
        Ok(())
    };
    make().with_context(|| {
        format!("cannot use the lock folder {} (GPU_POOL_LOCK_DIR names another)", folder.display())
    })?;
    Ok(folder)
}

/// Opens read-only, which another user's file allows.
pub fn open_existing(path: &Path) -> io::Result<File> {
    open_with(path, OFlags::RDONLY)
}

/// Never follows a link that another user has planted, and never waits for a planted pipe.
pub fn open_with(path: &Path, access: OFlags) -> io::Result<File> {
    let flags = access | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
}

pub fn open_or_create(path: &Path, access: OFlags) -> io::Result<File> {
    match open_with(path, access) {
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        other => return other,
    }
    // The file appears under its name only once everyone may read it, whatever our umask.
    let file = tempfile::NamedTempFile::new_in(prepare().map_err(io::Error::other)?)?;
    file.as_file().set_permissions(Permissions::from_mode(0o644))?;
    match file.persist_noclobber(path) {
        Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error),
        _ => open_with(path, access),
    }
}
