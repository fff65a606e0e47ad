//! Where a cache comes from, and where the result goes.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use cli::Output;

use crate::args::Files;
use crate::cache::Cache;

/// The largest cache, since it is held in memory.
const SIZE_LIMIT: u64 = 2 << 30;

pub fn read(path: &Path) -> Result<Cache> {
    let is_stdin = path == Path::new("-");
    let name = if is_stdin { "<stdin>".into() } else { path.display().to_string() };
    let too_large = || format!("{name}: larger than the limit of {} GiB", SIZE_LIMIT >> 30);
    let size =
        if is_stdin { 0 } else { fs::metadata(path).with_context(|| format!("cannot read {name}"))?.len() };
    ensure!(size <= SIZE_LIMIT, too_large());
    let mut bytes = Vec::with_capacity(size as usize + 1);
    let mut fill = |source: &mut dyn Read| -> io::Result<()> {
        // What has no line end near its start is no cache, and may be endless.
        source.take(Cache::LINE_LIMIT as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.contains(&b'\n') || bytes.contains(&b'\r') {
            source.take(SIZE_LIMIT).read_to_end(&mut bytes)?;
        }
        Ok(())
    };
    let filled =
        if is_stdin { fill(&mut io::stdin()) } else { File::open(path).and_then(|mut file| fill(&mut file)) };
    filled.with_context(|| format!("cannot read {name}"))?;
    ensure!(bytes.len() as u64 <= SIZE_LIMIT, too_large());
    Cache::parse(name, bytes)
}

/// The destination of a new cache. An existing file stays locked from before it is read until it is replaced.
pub struct Destination {
    pub out: Output,
    _lock: Option<File>,
}

impl Destination {
    pub fn finish(self) -> io::Result<()> {
        self.out.finish()
    }
}

impl Files {
    pub fn path(&self) -> &Path {
        self.file.as_deref().unwrap_or(Path::new("-"))
    }

    /// For a verb that only reads the cache.
    pub fn report(&self) -> Result<Output> {
        ensure!(!self.in_place, "--in-place is for set, delete, update, migrate, merge and check --fix");
        Ok(Output::create(self.output.as_deref())?)
    }

    /// Call this before reading the cache at `source`.
    pub fn destination(&self, source: &Path) -> Result<Destination> {
        ensure!(!self.in_place || source != Path::new("-"), "--in-place needs -f FILE");
        let target = if self.in_place { Some(source) } else { self.output.as_deref() };
        let lock = target
            .filter(|path| path.is_file())
            .map(|path| lock(path).with_context(|| format!("cannot lock {}", path.display())));
        Ok(Destination { _lock: lock.transpose()?, out: Output::create(target)? })
    }
}

fn lock(path: &Path) -> io::Result<File> {
    loop {
        // NFS locks only what is open for writing.
        let file = File::options().read(true).write(true).open(path)?;
        file.lock()?;
        // The last holder has probably put another file in its place.
        if file.metadata()?.ino() == fs::metadata(path)?.ino() {
            return Ok(file);
        }
    }
}
