//! Statistics, eviction and clearing.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::disk::{HASHES, REQUESTS, RESULTS, Store, TMP, TMP_PREFIX, on_disk, touch};
use super::results::META;
use crate::digest::{self, SECOND, Stamp};

const COUNTERS: &str = "counters";
/// After this long a temporary file's writer is taken to be dead.
const ABANDONED: i128 = 3600 * SECOND;

/// The state of a store.
#[derive(Clone, Debug, Default)]
pub struct Statistics {
    /// Requests that it answered.
    pub hits: u64,
    /// Requests that were compiled.
    pub misses: u64,
    /// Results that the size limit pushed out.
    pub evictions: u64,
    /// Results that it holds.
    pub entries: u64,
    /// Its size on disk.
    pub bytes: u64,
}

#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Counters {
    hits: u64,
    misses: u64,
    evictions: u64,
    /// The size at the last sweep and all that was written since, so that few writers need to measure.
    bytes: u64,
    swept: i128,
}

/// Something that can be evicted.
struct Item {
    used: i128,
    bytes: u64,
    path: PathBuf,
    is_result: bool,
    is_artifact: bool,
}

impl Store {
    /// Adds this process's counts to the store's, and evicts if the store has grown too large.
    pub fn save_counters(&self) {
        let [hits, misses, bytes] =
            [&self.hits, &self.misses, &self.added_bytes].map(|count| count.swap(0, Ordering::Relaxed));
        if hits + misses + bytes == 0 {
            return;
        }
        let _ = self.update(|counters, file| {
            counters.hits += hits;
            counters.misses += misses;
            counters.bytes += bytes;
            if bytes > 0 {
                let now = clock_of(file);
                if counters.bytes > self.settings.size_limit || (now - counters.swept).abs() > ABANDONED {
                    self.sweep(counters, now);
                }
            }
        });
    }

    /// Evicts down to the size limit now.
    pub fn trim(&self) -> io::Result<()> {
        self.prepare()?;
        self.update(|counters, file| self.sweep(counters, clock_of(file)))
    }

    /// Removes every result that no running program holds, and resets the statistics.
    pub fn clear(&self) -> io::Result<()> {
        self.prepare()?;
        self.update(|counters, file| {
            for item in self.items() {
                self.evict(&item);
            }
            *counters = Counters::default();
            self.sweep(counters, clock_of(file));
        })
    }

    pub fn statistics(&self) -> Statistics {
        let bytes = fs::read(self.root.join(COUNTERS)).unwrap_or_default();
        let Counters { hits, misses, evictions, .. } = digest::unseal(&bytes).unwrap_or_default();
        let items = self.items();
        let entries = items.iter().filter(|item| item.is_artifact).count() as u64;
        Statistics { hits, misses, evictions, entries, bytes: items.iter().map(|item| item.bytes).sum() }
    }

    fn update(&self, change: impl FnOnce(&mut Counters, &File)) -> io::Result<()> {
        let path = self.root.join(COUNTERS);
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        // A stopped process must not stop all others, so after two seconds the counters are written unlocked.
        for _ in 0..2000 {
            if !matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
                break;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        let old = digest::read_all(&file)?;
        let mut counters = digest::unseal(&old).unwrap_or_default();
        change(&mut counters, &file);
        let new = digest::seal(&counters)?;
        file.write_all_at(&new, 0)?;
        if new.len() < old.len() { file.set_len(new.len() as u64) } else { Ok(()) }
    }

    fn sweep(&self, counters: &mut Counters, now: i128) {
        for path in named_in(&self.root.join(TMP), |name| name.starts_with(TMP_PREFIX)) {
            if last_use(&path).is_some_and(|used| now - used > ABANDONED) {
                let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
            }
        }
        let mut items = self.items();
        (counters.bytes, counters.swept) = (items.iter().map(|item| item.bytes).sum(), now);
        if counters.bytes <= self.settings.size_limit {
            return;
        }
        items.sort_by_key(|item| item.used);
        // The sweep goes a tenth below the limit, so that the next sweep is some way off.
        let target = self.settings.size_limit / 10 * 9;
        for item in
            items.iter().filter(|item| (now - item.used).abs() >= self.settings.grace.as_nanos() as i128)
        {
            if counters.bytes > target && self.evict(item) {
                counters.bytes -= item.bytes;
                counters.evictions += u64::from(item.is_artifact);
            }
        }
    }

    fn evict(&self, item: &Item) -> bool {
        if !item.is_result {
            return fs::remove_file(&item.path).is_ok();
        }
        // NFS grants an exclusive lock only on a file that is open for writing.
        let meta = File::options().write(true).open(item.path.join(META));
        let is_held =
            meta.as_ref().is_ok_and(|meta| matches!(meta.try_lock(), Err(TryLockError::WouldBlock)));
        !is_held && self.remove(&item.path)
    }

    /// Everything that can be evicted. Files with names that we would not have given them are left out.
    fn items(&self) -> Vec<Item> {
        let mut items = Vec::new();
        for area in [RESULTS, REQUESTS, HASHES] {
            for path in named_in(&self.root.join(area), digest::is_name) {
                let is_result = area == RESULTS;
                let used = if is_result { last_use(&path.join(META)) } else { last_use(&path) };
                let (bytes, files) = measure(&path);
                items.push(Item { used: used.unwrap_or(0), bytes, path, is_result, is_artifact: files > 1 });
            }
        }
        items
    }
}

/// The time by the clock that stamps the store's files, which on a network is not this host's.
fn clock_of(file: &File) -> i128 {
    touch(file);
    file.metadata().map_or_else(|_| digest::now(), |metadata| Stamp::of(&metadata).modified)
}

fn last_use(path: &Path) -> Option<i128> {
    Some(Stamp::of(&fs::symlink_metadata(path).ok()?).modified)
}

fn named_in(folder: &Path, is_wanted: fn(&str) -> bool) -> impl Iterator<Item = PathBuf> + use<> {
    let items = fs::read_dir(folder).into_iter().flatten().flatten();
    items.filter(move |item| is_wanted(&item.file_name().to_string_lossy())).map(|item| item.path())
}

/// The bytes and the number of files at and below `path`.
fn measure(path: &Path) -> (u64, u64) {
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => named_in(path, |_| true)
            .map(|path| measure(&path))
            .fold((on_disk(1), 0), |(bytes, files), more| (bytes + more.0, files + more.1)),
        Ok(metadata) => (on_disk(metadata.size()), 1),
        Err(_) => (0, 0),
    }
}
