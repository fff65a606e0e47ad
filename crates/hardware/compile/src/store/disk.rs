//! The store's folders, its lists of requests and its locks.

use std::fs::{self, DirBuilder, File, Metadata, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use crate::digest::{self, Digest, Key, Stamp};
use crate::settings::Settings;

const VERSION: &str = "v1";
pub const RESULTS: &str = "results";
pub const REQUESTS: &str = "requests";
pub const HASHES: &str = "hashes";
pub const TMP: &str = "tmp";
/// The start of the name of everything that we put in `tmp`.
pub const TMP_PREFIX: &str = "gpupipe-";
/// How many states of its headers a request remembers.
const RESULTS_PER_REQUEST: usize = 32;
/// From this size a file's hash is worth a file of its own.
const LARGE_FILE: u64 = 1 << 19;
/// How long to wait for another process that is hashing the same file.
const LONGEST_HASHING: Duration = Duration::from_secs(10);

/// A result's key, and its encoded manifest.
pub type Listed<'a> = (Digest, &'a [u8]);

pub struct Store {
    pub(super) root: PathBuf,
    pub(super) settings: Settings,
    /// This count and the two below have not yet been added to the counters on disk.
    pub hits: AtomicU64,
    pub misses: AtomicU64,
    pub(super) added_bytes: AtomicU64,
}

impl Store {
    /// Opens the store in `folder`. This writes nothing, so that a read-only store works.
    pub fn open(folder: &Path, settings: &Settings) -> Result<Self> {
        let root = std::path::absolute(folder).context("cannot find the current folder")?.join(VERSION);
        let [hits, misses, added_bytes] = Default::default();
        let store = Self { root, settings: settings.clone(), hits, misses, added_bytes };
        store.check_owner()?;
        Ok(store)
    }

    /// What is in the store gets run, so whoever can write to it can run code as us.
    fn check_owner(&self) -> Result<()> {
        let is_ours = |found: &Metadata| {
            [0, rustix::process::geteuid().as_raw()].contains(&found.uid()) && found.mode() & 0o022 == 0
        };
        if !self.settings.is_shared && fs::metadata(&self.root).is_ok_and(|found| !is_ours(&found)) {
            bail!(
                "other users can write to the kernel cache {}; set KERNEL_CACHE_SHARED=1 if you trust them, \
                 or choose another KERNEL_CACHE_DIR",
                self.root.display()
            );
        }
        Ok(())
    }

    pub(super) fn path(&self, area: &str, key: &Digest) -> PathBuf {
        self.root.join(format!("{area}/{}", digest::name(key)))
    }

    pub(super) fn folder_mode(&self) -> u32 {
        if self.settings.is_shared { 0o777 } else { 0o700 }
    }

    /// Makes the folders.
    pub fn prepare(&self) -> io::Result<()> {
        for area in [RESULTS, REQUESTS, HASHES, TMP] {
            DirBuilder::new().recursive(true).mode(self.folder_mode()).create(self.root.join(area))?;
        }
        self.check_owner().map_err(io::Error::other)
    }

    /// A builder of files and folders in `tmp`. Their names are random, since process ids repeat across hosts.
    pub(super) fn temporary(&self, mode: u32) -> tempfile::Builder<'static, 'static> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(TMP_PREFIX).rand_bytes(12).permissions(Permissions::from_mode(mode));
        builder
    }

    fn write(&self, path: &Path, value: &impl serde::Serialize) -> io::Result<()> {
        let bytes = digest::seal(value)?;
        let mut file = self.temporary(0o666).tempfile_in(self.root.join(TMP))?;
        file.write_all(&bytes)?;
        file.persist(path)?;
        self.grow(bytes.len() as u64);
        Ok(())
    }

    pub(super) fn grow(&self, bytes: u64) {
        self.added_bytes.fetch_add(on_disk(bytes), Ordering::Relaxed);
    }

    /// The first thing that `choose` makes of the results listed for `request`.
    pub fn find<T>(&self, request: &Digest, choose: impl FnMut(Listed<'_>) -> Option<T>) -> Option<T> {
        let file = File::open(self.path(REQUESTS, request)).ok()?;
        let bytes = digest::read_all(&file).ok()?;
        let found = digest::unseal::<Vec<Listed<'_>>>(&bytes)?.into_iter().find_map(choose)?;
        touch(&file);
        Some(found)
    }

    /// Puts `result` first among those of `request`. Of two writers at once, one may lose its result.
    pub fn list(&self, request: &Digest, result: Listed<'_>) -> io::Result<()> {
        let path = self.path(REQUESTS, request);
        let bytes = fs::read(&path).unwrap_or_default();
        let earlier: Vec<Listed<'_>> = digest::unseal(&bytes).unwrap_or_default();
        let others = earlier.into_iter().filter(|(key, _)| *key != result.0);
        self.write(&path, &[result].into_iter().chain(others).take(RESULTS_PER_REQUEST).collect::<Vec<_>>())
    }

    /// The hash of a file. That of a large one, such as a compiler, is remembered.
    pub fn hash(&self, path: &Path, metadata: &Metadata) -> io::Result<Digest> {
        let stamp = Stamp::of(metadata).if_old_enough(digest::now()).filter(|_| metadata.len() >= LARGE_FILE);
        let Some(stamp) = stamp else { return digest::of_file(path) };
        // A library has several names, which are links to one file.
        let real = path.canonicalize()?;
        let key =
            Key::new("hash").with(digest::seal(&stamp)?).with(real.as_os_str().as_encoded_bytes()).finish();
        let note = self.path(HASHES, &key);
        let remembered = || digest::unseal(&fs::read(&note).ok()?);
        if let Some(hash) = remembered() {
            return Ok(hash);
        }
        let _lock = self.lock_key(&key, LONGEST_HASHING);
        if let Some(hash) = remembered() {
            return Ok(hash);
        }
        let hash = digest::of_file(path)?;
        if Stamp::of(&fs::metadata(path)?) == stamp {
            let _ = self.write(&note, &hash);
        }
        Ok(hash)
    }

    /// Waits until nobody else is making `key`. This only saves work, so it gives up after `longest_wait`, or
    /// where the file system has no locks.
    pub fn lock_key(&self, key: &Digest, longest_wait: Duration) -> Option<KeyLock> {
        let path = self.root.join(format!("{TMP}/{TMP_PREFIX}{}.lock", digest::name(key)));
        let started = Instant::now();
        loop {
            let file = File::options().create(true).append(true).open(&path).ok()?;
            while let Err(refusal) = file.try_lock() {
                if !matches!(refusal, TryLockError::WouldBlock) || started.elapsed() > longest_wait {
                    return None;
                }
                std::thread::sleep(Duration::from_millis(5));
            }
            // The last holder has removed the file that we were waiting for.
            if file.metadata().ok()?.nlink() > 0 || started.elapsed() > longest_wait {
                return Some(KeyLock { path, _lock: file });
            }
        }
    }
}

/// The right to compile one key. The system releases it if its holder dies.
pub struct KeyLock {
    path: PathBuf,
    _lock: File,
}

impl Drop for KeyLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// Marks a use in the mtime, by the file system's clock rather than this host's.
pub fn touch(file: &File) {
    let now = rustix::fs::Timespec { tv_sec: 0, tv_nsec: rustix::fs::UTIME_NOW };
    let _ = rustix::fs::futimens(file, &rustix::fs::Timestamps { last_access: now, last_modification: now });
}

/// A file's size in whole blocks.
pub fn on_disk(bytes: u64) -> u64 {
    bytes.next_multiple_of(4096)
}
