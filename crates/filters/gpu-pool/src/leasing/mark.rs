//! A sign of a lease that does not depend on the lock file, which a cleaner of /tmp may remove.
//!
//! The mark is a lock on one byte of the lock folder, at an offset that the device's name gives. A folder allows only
//! shared locks, but the kernel says whether anybody else has one. Like a `flock`, it belongs to the open file, so jobs
//! inherit it. The folder's parent is marked too, in case the whole folder is removed.

use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use nix::fcntl::{FcntlArg, fcntl};
use nix::libc::{F_RDLCK, F_UNLCK, F_WRLCK, SEEK_SET, c_int, flock};

/// On a file system without such locks a mark is never seen, and the lock file alone counts.
#[derive(Default)]
pub struct Mark {
    /// Each folder, and the offset in it.
    places: Vec<(File, i64)>,
}

impl Mark {
    pub fn open(folder: &Path, name: &str) -> io::Result<Self> {
        let folder = folder.canonicalize()?;
        let own = File::open(&folder)?;
        // systemd-tmpfiles leaves a locked folder alone, which also protects it for pools that know no marks.
        let _ = own.try_lock_shared();
        let mut places = vec![(own, offset(&[name.as_bytes()]))];
        if let (Some(Ok(parent)), Some(last)) = (folder.parent().map(File::open), folder.file_name()) {
            places.push((parent, offset(&[last.as_bytes(), name.as_bytes()])));
        }
        Ok(Self { places })
    }

    /// Sets the mark unless another process has it, and says whether it did.
    pub fn try_set(&self) -> bool {
        // Of two processes that do this at once, at least one sees the other.
        self.change(F_RDLCK);
        let is_taken = self.is_set_by_another();
        if is_taken {
            self.clear();
        }
        !is_taken
    }

    pub fn clear(&self) {
        self.change(F_UNLCK);
    }

    pub fn is_set_by_another(&self) -> bool {
        self.places.iter().any(|(folder, offset)| {
            let mut found = one_byte(F_WRLCK, *offset);
            fcntl(folder, FcntlArg::F_OFD_GETLK(&mut found)).is_ok() && c_int::from(found.l_type) != F_UNLCK
        })
    }

    /// The mark lasts as long as any process has these open.
    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.places.iter().map(|(folder, _)| folder)
    }

    fn change(&self, kind: c_int) {
        for (folder, offset) in &self.places {
            let _ = fcntl(folder, FcntlArg::F_OFD_SETLK(&one_byte(kind, *offset)));
        }
    }
}

/// Pools of all later versions must compute the same offsets.
fn offset(names: &[&[u8]]) -> i64 {
    let hash = blake3::hash(&names.join(&b'/'));
    hash.as_bytes()[..7].iter().fold(0, |offset, &byte| offset << 8 | i64::from(byte))
}

fn one_byte(kind: c_int, offset: i64) -> flock {
    flock { l_type: kind as _, l_whence: SEEK_SET as _, l_start: offset, l_len: 1, l_pid: 0 }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_offset_never_changes() {
        assert_eq!(super::offset(&[b"gpu-pool-locks", b"cpu-0"]), 5_173_817_086_219_172);
    }
}
