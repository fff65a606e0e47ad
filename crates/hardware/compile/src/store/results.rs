//! A result: a folder of files, with their checksums.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::disk::{RESULTS, Store, TMP, touch};
use crate::digest::{self, Digest};

pub const META: &str = ".meta";

/// What a hit replays besides the files.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Notes {
    pub log: String,
    pub symbols: Vec<(String, String)>,
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Meta {
    key: Digest,
    files: Vec<(OsString, Digest)>,
    notes: Notes,
}

/// A whole result, which is not evicted while `lock` is open.
pub struct Entry {
    pub key: Digest,
    pub folder: PathBuf,
    pub notes: Notes,
    pub lock: File,
}

impl Store {
    /// The result `key`, if all of it is as it was written.
    pub fn get(&self, key: &Digest) -> Option<Entry> {
        let folder = self.path(RESULTS, key);
        let lock = File::open(folder.join(META)).ok()?;
        // Whoever holds it exclusively is removing it.
        if matches!(lock.try_lock_shared(), Err(fs::TryLockError::WouldBlock)) {
            return None;
        }
        touch(&lock);
        let meta: Meta = digest::unseal(&digest::read_all(&lock).ok()?)?;
        let is_whole =
            |(name, hash): &(OsString, Digest)| digest::of_file(&folder.join(name)).ok() == Some(*hash);
        if meta.key != *key || !meta.files.iter().all(is_whole) {
            return None;
        }
        Some(Entry { key: *key, folder, notes: meta.notes, lock })
    }

    /// Stores a copy of the files in `made`, if any, as the result `key`.
    pub fn put(&self, key: &Digest, made: Option<&Path>, notes: &Notes) -> io::Result<Entry> {
        let mut staged = self.temporary(self.folder_mode()).tempdir_in(self.root.join(TMP))?;
        let mut meta = Meta { key: *key, files: Vec::new(), notes: notes.clone() };
        if let Some(made) = made {
            self.copy_tree(made, staged.path(), Path::new(""), &mut meta.files)?;
        }
        let sealed = digest::seal(&meta)?;
        File::create_new(staged.path().join(META))?.write_all(&sealed)?;
        self.grow(sealed.len() as u64);
        let lock = File::open(staged.path().join(META))?;
        let _ = lock.try_lock_shared();
        let folder = self.path(RESULTS, key);
        if fs::rename(staged.path(), &folder).is_err() {
            if let Some(theirs) = self.get(key) {
                return Ok(theirs);
            }
            self.remove(&folder);
            if let Err(error) = fs::rename(staged.path(), &folder) {
                return self.get(key).ok_or(error);
            }
        }
        staged.disable_cleanup(true);
        Ok(Entry { key: *key, folder, notes: meta.notes, lock })
    }

    fn copy_tree(
        &self,
        from: &Path,
        to: &Path,
        below: &Path,
        files: &mut Vec<(OsString, Digest)>,
    ) -> io::Result<()> {
        self.grow(1);
        for item in fs::read_dir(from.join(below))? {
            let item = item?;
            let name = below.join(item.file_name());
            if item.file_type()?.is_dir() {
                fs::create_dir(to.join(&name))?;
                self.copy_tree(from, to, &name, files)?;
            } else {
                self.grow(fs::copy(item.path(), to.join(&name))?);
                files.push((name.into(), digest::of_file(&item.path())?));
            }
        }
        Ok(())
    }

    /// Removes the result whose key has this `name`, in use or not.
    pub fn discard(&self, name: &str) -> bool {
        digest::is_name(name) && self.remove(&self.root.join(RESULTS).join(name))
    }

    /// Takes a result away in one step, and says whether it is gone.
    pub(super) fn remove(&self, folder: &Path) -> bool {
        match self.temporary(0o700).tempdir_in(self.root.join(TMP)) {
            Ok(trash) => fs::rename(folder, trash.path().join("removed")).is_ok(),
            // A full disk has no room for a new folder.
            Err(_) => fs::remove_dir_all(folder).is_ok(),
        }
    }
}
