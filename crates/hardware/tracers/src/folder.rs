//! The temporary folder of a trace, which only this user can enter.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};
use std::{env, io};

use anyhow::{Context, Result, bail};
use rustix::fs::StatVfsMountFlags;
use tempfile::TempDir;

/// A new folder in the usual place.
pub fn temporary() -> Result<TempDir> {
    let place = env::temp_dir();
    create_in(&place).with_context(|| format!("cannot make a temporary folder in {}", place.display()))
}

/// A new folder from which a library can be loaded. Hardened machines mount the usual place `noexec`.
pub fn temporary_for_library() -> Result<TempDir> {
    let usual = temporary()?;
    if allows_code(usual.path()) {
        return Ok(usual);
    }
    let mut places = Vec::from_iter(env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from));
    places.extend(["/tmp", "/dev/shm", "/var/tmp"].map(PathBuf::from));
    places.extend(env::home_dir());
    for place in places.iter().filter(|place| allows_code(place)) {
        if let Ok(folder) = create_in(place) {
            return Ok(folder);
        }
    }
    bail!("every temporary folder is mounted noexec; set TMPDIR to one that is not")
}

/// The files below `folder` whose names end in `ending`, in order.
pub fn files(folder: &Path, ending: &str) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
        let path = entry?.path();
        if path.is_dir() {
            paths.extend(files(&path, ending)?);
        } else if path.as_os_str().as_encoded_bytes().ends_with(ending.as_bytes()) {
            paths.push(path);
        }
    }
    paths.sort();
    Ok(paths)
}

/// Makes a folder with an absolute path, since the program may change its folder.
fn create_in(place: &Path) -> io::Result<TempDir> {
    let private = Permissions::from_mode(0o700);
    tempfile::Builder::new().prefix("kernel-trace.").permissions(private).tempdir_in(path::absolute(place)?)
}

fn allows_code(place: &Path) -> bool {
    rustix::fs::statvfs(place).is_ok_and(|system| !system.f_flag.contains(StatVfsMountFlags::NOEXEC))
}
