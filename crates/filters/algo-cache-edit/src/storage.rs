//! Where a cache comes from, and where the result goes.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use cli::Output;

use crate::args::Files;
use crate::cache::Cache;
use crate::parse;

pub fn read(path: &Path) -> Result<Cache> {
    if path == Path::new("-") {
        return parse::stream("<stdin>", io::stdin(), 0);
    }
    let name = path.display().to_string();
    let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
    let size = file.metadata().with_context(|| format!("cannot read {name}"))?.len();
    parse::stream(&name, file, size)
}

/// Where a verb writes. If the reader of a pipe leaves, the rest of the output is dropped and the verb goes on, so
/// that its exit status and the other files that it writes are the same as with a reader that stays.
pub struct Destination {
    /// The output, or `None` once its reader has left.
    out: Option<Output>,
    /// A cache that is replaced stays locked from before it is read.
    _lock: Option<File>,
}

impl Destination {
    /// The file at `path`, or standard output for `None`. Nothing is locked.
    pub fn create(path: Option<&Path>) -> io::Result<Self> {
        Ok(Self { out: Some(Output::create(path)?), _lock: None })
    }

    /// Flushes, and puts a file in its place.
    pub fn finish(self) -> Result<()> {
        match self.out {
            Some(out) => cli::ignore_closed_pipe(out.finish()),
            None => Ok(()),
        }
    }

    fn while_open(&mut self, write: impl FnOnce(&mut Output) -> io::Result<()>) -> io::Result<()> {
        let Some(out) = &mut self.out else { return Ok(()) };
        match write(out) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                self.out = None;
                Ok(())
            }
            result => result,
        }
    }
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.while_open(|out| out.write_all(bytes))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.while_open(Output::flush)
    }
}

impl Files {
    pub fn path(&self) -> &Path {
        self.file.as_deref().unwrap_or(Path::new("-"))
    }

    /// The destination for a verb that only reads the caches at `inputs`.
    pub fn report(&self, inputs: &[&Path]) -> Result<Destination> {
        ensure!(!self.in_place, "--in-place is for set, delete, update, migrate, merge and check --fix");
        cli::refuse_to_overwrite(self.output.as_deref(), inputs)?;
        Ok(Destination::create(self.output.as_deref())?)
    }

    /// The destination of a new cache. Call this before reading the cache at `source`.
    pub fn destination(&self, source: &Path) -> Result<Destination> {
        ensure!(!self.in_place || source != Path::new("-"), "--in-place needs -f FILE");
        let target = if self.in_place { Some(source) } else { self.output.as_deref() };
        let lock = match target {
            Some(path) if path.is_file() => {
                Some(lock(path).with_context(|| format!("cannot lock {}", path.display()))?)
            }
            _ => None,
        };
        Ok(Destination { out: Some(Output::create(target)?), _lock: lock })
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
