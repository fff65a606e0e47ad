//! Hashes of keys and files, and the stat data that can stand in for a file's hash.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

pub type Digest = [u8; 32];

pub const SECOND: i128 = 1_000_000_000;

pub fn of(bytes: &[u8]) -> Digest {
    blake3::hash(bytes).into()
}

pub fn of_file(path: &Path) -> io::Result<Digest> {
    let file = File::open(path)?;
    Ok(blake3::Hasher::new().update_reader(file)?.finalize().into())
}

/// The first 160 bits, as a file name.
pub fn name(digest: &Digest) -> String {
    blake3::Hash::from(*digest).to_hex()[..40].to_owned()
}

pub fn is_name(text: &str) -> bool {
    text.len() == 40 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// A hash of fields, each with its length, so that ("ab", "c") is not ("a", "bc").
#[derive(Clone, Default)]
pub struct Key(Vec<u8>);

impl Key {
    pub fn new(purpose: &str) -> Self {
        Self(Vec::with_capacity(512)).with(purpose)
    }

    pub fn with(mut self, field: impl AsRef<[u8]>) -> Self {
        self.0.extend((field.as_ref().len() as u64).to_le_bytes());
        self.0.extend(field.as_ref());
        self
    }

    pub fn with_all(self, fields: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let mut key = fields.into_iter().fold(self, Self::with);
        key.0.extend(u64::MAX.to_le_bytes());
        key
    }

    pub fn finish(&self) -> Digest {
        of(&self.0)
    }
}

/// `value` in postcard's encoding, after its checksum.
pub fn seal(value: &impl serde::Serialize) -> io::Result<Vec<u8>> {
    let body = postcard::to_stdvec(value).map_err(io::Error::other)?;
    Ok([&of(&body)[..], &body].concat())
}

/// The value that [`seal`] wrote, unless it is damaged.
pub fn unseal<'a, T: serde::Deserialize<'a>>(bytes: &'a [u8]) -> Option<T> {
    let (checksum, body) = bytes.split_first_chunk()?;
    if of(body) != *checksum {
        return None;
    }
    postcard::from_bytes(body).ok()
}

/// All of a file that is expected to be small, with one call where it is.
pub fn read_all(file: &File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(1 << 15);
    file.take(1 << 30).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// What changes whenever a file does. An installer can restore size and mtime, but not ctime.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Stamp {
    device: u64,
    inode: u64,
    size: u64,
    pub modified: i128,
    pub changed: i128,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let time = |seconds: i64, nanoseconds: i64| i128::from(seconds) * SECOND + i128::from(nanoseconds);
        Self {
            device: metadata.dev(),
            inode: metadata.ino(),
            size: metadata.size(),
            modified: time(metadata.mtime(), metadata.mtime_nsec()),
            changed: time(metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    /// The stamp, if it is old enough that another change cannot get the same times on any file system.
    pub fn if_old_enough(self, now: i128) -> Option<Self> {
        (self.changed + 2 * SECOND < now).then_some(self)
    }
}

/// Nanoseconds since 1970.
pub fn now() -> i128 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_nanos() as i128)
}

/// A time that is after the stamp of every change before `asked`, and not after that of any change to come.
/// Files are stamped from a clock that ticks every few milliseconds, so this can wait for its next tick.
pub fn tick_after(asked: i128) -> i128 {
    let coarse = || {
        let time = rustix::time::clock_gettime(rustix::time::ClockId::RealtimeCoarse);
        i128::from(time.tv_sec) * SECOND + i128::from(time.tv_nsec)
    };
    for _ in 0..100 {
        if coarse() > asked {
            break;
        }
        std::thread::sleep(std::time::Duration::from_micros(200));
    }
    coarse()
}
