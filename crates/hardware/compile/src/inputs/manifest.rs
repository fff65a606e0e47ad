//! The list of files that a result depends on, and the check that they are unchanged.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use crate::digest::{self, Digest, Key, Stamp};
use crate::store::Store;

/// The state of the file system that a compile saw. A stamp is only a short cut, and `None` if too recent.
#[derive(Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Manifest {
    pub(super) files: Vec<Content>,
    pub(super) folders: Vec<Lookups>,
    /// The current folder, if the result mentions it.
    pub working_folder: Option<OsString>,
}

#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub(super) struct Content {
    pub(super) path: OsString,
    pub(super) hash: Digest,
    pub(super) stamp: Option<Stamp>,
}

/// Paths below `folder` at which the compiler may have looked for a header, and whether a file was there.
/// None of them can come or go without changing the folder's stamp, unless `is_direct` is false.
#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub(super) struct Lookups {
    pub(super) folder: OsString,
    pub(super) is_direct: bool,
    pub(super) stamp: Option<Stamp>,
    /// Both lists are names that each end in a NUL.
    pub(super) present: Vec<u8>,
    pub(super) absent: Vec<u8>,
}

/// The outcome of checking a manifest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Check {
    Broken,
    Holds,
    /// The manifest holds. This is its encoding with new stamps, which make the next check quicker.
    Restamped(Vec<u8>),
}

impl Manifest {
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(self).unwrap_or_default()
    }

    /// The key of the result that `request` gives with these inputs.
    pub fn result_key(&self, request: &Digest) -> Digest {
        let files = self.files.iter().flat_map(|file| [file.path.as_encoded_bytes(), &file.hash]);
        let found = self.folders.iter().filter(|lookups| !lookups.present.is_empty());
        Key::new("result")
            .with(request)
            .with_all(files)
            .with_all(found.flat_map(|lookups| [lookups.folder.as_encoded_bytes(), &lookups.present]))
            .with_all(self.working_folder.iter().map(|folder| folder.as_encoded_bytes()))
            .finish()
    }

    /// The files that an encoded manifest lists.
    pub fn paths(encoded: &[u8]) -> Vec<PathBuf> {
        let manifest: Self = postcard::from_bytes(encoded).unwrap_or_default();
        manifest.files.into_iter().map(|file| file.path.into()).collect()
    }

    pub fn check(encoded: &[u8], store: &Store) -> Check {
        let Ok(mut manifest) = postcard::from_bytes::<Self>(encoded) else { return Check::Broken };
        match manifest.restamp(store) {
            None => Check::Broken,
            Some(false) => Check::Holds,
            Some(true) => Check::Restamped(manifest.encode()),
        }
    }

    /// Renews the stamps and says whether any is new, or gives `None` if an input has changed.
    fn restamp(&mut self, store: &Store) -> Option<bool> {
        if let Some(folder) = &self.working_folder
            && std::env::current_dir().ok()? != *folder
        {
            return None;
        }
        let (now, mut is_new) = (digest::now(), false);
        let mut renew = |old: &mut Option<Stamp>, new: Stamp| {
            *old = new.if_old_enough(now);
            is_new |= old.is_some();
        };
        for file in &mut self.files {
            let metadata = fs::metadata(&file.path).ok().filter(fs::Metadata::is_file)?;
            if file.stamp != Some(Stamp::of(&metadata)) {
                if store.hash(file.path.as_ref(), &metadata).ok()? != file.hash {
                    return None;
                }
                renew(&mut file.stamp, Stamp::of(&metadata));
            }
        }
        for lookups in &mut self.folders {
            let stamp = fs::metadata(&lookups.folder).ok().map(|metadata| Stamp::of(&metadata));
            if stamp.is_none() || lookups.stamp != stamp {
                let is_file = |name| Path::new(&lookups.folder).join(name).is_file();
                let has_come =
                    |name| is_file(name) || is_precompiled_folder(&Path::new(&lookups.folder).join(name));
                if !names(&lookups.present).all(is_file) || names(&lookups.absent).any(has_come) {
                    return None;
                }
                if let Some(stamp) = stamp.filter(|_| lookups.is_direct) {
                    renew(&mut lookups.stamp, stamp);
                }
            }
        }
        Some(is_new)
    }
}

/// GCC also takes a folder `NAME.gch` for the header `NAME`, and picks a precompiled header from it.
pub fn is_precompiled_folder(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "gch") && path.is_dir()
}

fn names(list: &[u8]) -> impl Iterator<Item = &Path> {
    list.split(|&byte| byte == 0).filter(|name| !name.is_empty()).map(as_path)
}

pub fn as_path(bytes: &[u8]) -> &Path {
    Path::new(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes))
}
