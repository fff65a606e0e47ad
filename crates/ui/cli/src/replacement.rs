//! A new file that takes another's place when it is whole.

use std::fs::{File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Mode, OFlags};
use tempfile::{Builder, TempPath};

const PREFIX: &str = ".gpupipe-";
const MODE: u32 = 0o666;

/// A file that is being written, and the path that it will take.
pub struct Replacement {
    target: PathBuf,
    /// Where the file system allows, the new file has no name, so that a kill leaves nothing behind.
    temporary: Option<TempPath>,
}

impl Replacement {
    /// Creates the file that will replace `target`.
    pub fn of(target: PathBuf) -> io::Result<(File, Self)> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let nameless = rustix::fs::open(folder(&target), flags, Mode::from_raw_mode(MODE)).map(File::from);
        if let Some(file) = nameless.ok().filter(|file| link_to(file).exists()) {
            return Ok((file, Self { target, temporary: None }));
        }
        let named = Builder::new()
            .prefix(PREFIX)
            .permissions(Permissions::from_mode(MODE))
            .tempfile_in(folder(&target))?;
        let (file, temporary) = named.into_parts();
        Ok((file, Self { target, temporary: Some(temporary) }))
    }

    /// Puts `file`, which [`Replacement::of`] gave, in the target's place.
    pub fn finish(self, file: &File) -> io::Result<()> {
        file.sync_all()?;
        let link =
            |name: &Path| Ok(rustix::fs::linkat(CWD, link_to(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?);
        let temporary = match self.temporary {
            Some(temporary) => temporary,
            // Only a rename can replace a file, and it needs a name to start from.
            None => Builder::new().prefix(PREFIX).make_in(folder(&self.target), link)?.into_temp_path(),
        };
        Ok(temporary.persist(self.target)?)
    }
}

fn folder(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new("/"))
}

fn link_to(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}
