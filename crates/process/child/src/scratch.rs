//! Private temporary folders. Those that a killed process leaves are removed by the next one that makes any.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Once;
use std::{env, io};

use tempfile::TempDir;

/// The file in each folder that its owner keeps locked. A folder without it is never taken for abandoned.
const SIGN_OF_LIFE: &str = ".in-use";

/// A temporary folder, which is removed when this is dropped.
#[derive(Debug)]
pub struct Scratch {
    folder: TempDir,
    _lock: File,
}

impl Scratch {
    /// Makes a folder in `$TMPDIR`.
    pub fn new() -> io::Result<Self> {
        static SWEEP: Once = Once::new();
        SWEEP.call_once(remove_abandoned);
        let private = Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix(&prefix()).permissions(private).tempdir()?;
        // The file gets its name only once it is locked.
        let unlocked = folder.path().join(".new");
        let lock = File::create(&unlocked)?;
        if lock.lock().is_ok() {
            fs::rename(unlocked, folder.path().join(SIGN_OF_LIFE))?;
        }
        Ok(Self { folder, _lock: lock })
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Leaves the folder there for good.
    pub fn keep(&mut self) {
        self.folder.disable_cleanup(true);
        let _ = fs::remove_file(self.path().join(SIGN_OF_LIFE));
    }
}

/// The start of a folder's name. It has the host, since locks may not reach other machines that share the disk.
fn prefix() -> String {
    format!("gpupipe-{}@", rustix::system::uname().nodename().to_string_lossy())
}

fn remove_abandoned() {
    let prefix = prefix();
    for entry in fs::read_dir(env::temp_dir()).into_iter().flatten().flatten() {
        let sign = entry.path().join(SIGN_OF_LIFE);
        if entry.file_name().to_string_lossy().starts_with(&prefix)
            && sign.is_file()
            && File::open(&sign).is_ok_and(|file| file.try_lock_shared().is_ok())
            // An owner that keeps its folder removes the file before it lets go of the lock.
            && sign.exists()
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
