//! Standard output, or a file that is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::fd::AsFd;
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use atomic_write_file::unix::OpenOptionsExt;

/// A buffered destination. Nothing counts as written until [`Output::finish`] succeeds.
pub struct Output {
    name: String,
    writer: BufWriter<File>,
    /// The file behind `writer`, if it is to take another's place. Where the file system allows, it has no name
    /// until then, so that a kill leaves nothing behind.
    replacement: Option<AtomicWriteFile>,
}

impl Output {
    /// Standard output.
    pub fn stdout() -> io::Result<Self> {
        Ok(Self::new("standard output".into(), io::stdout().as_fd().try_clone_to_owned()?.into(), None))
    }

    /// The file at `path`, or standard output for `None` and `-`.
    pub fn create(path: Option<&Path>) -> io::Result<Self> {
        match path {
            Some(path) if path != Path::new("-") => {
                Self::file(path).map_err(|error| named(&path.display().to_string(), &error))
            }
            _ => Self::stdout(),
        }
    }

    fn file(path: &Path) -> io::Result<Self> {
        let name = path.display().to_string();
        let is_stream = path.starts_with("/dev/fd") || path == Path::new("/dev/stdout");
        if is_stream || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
            return Ok(Self::new(name, File::options().append(true).open(path)?, None));
        }
        // Through a symbolic link it is the target that is replaced.
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        // The permissions are kept, but not the owner, who may have no id inside a container.
        let replacement = AtomicWriteFile::options().preserve_owner(false).open(target)?;
        Ok(Self::new(name, replacement.as_file().try_clone()?, Some(replacement)))
    }

    fn new(name: String, file: File, replacement: Option<AtomicWriteFile>) -> Self {
        Self { name, writer: BufWriter::with_capacity(1 << 16, file), replacement }
    }

    /// Flushes, and puts a file in its place.
    pub fn finish(mut self) -> io::Result<()> {
        self.flush()?;
        if let Some(replacement) = self.replacement {
            replacement.commit().map_err(|error| named(&self.name, &error))?;
        }
        Ok(())
    }
}

impl Write for Output {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes).map_err(|error| named(&self.name, &error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush().map_err(|error| named(&self.name, &error))
    }
}

fn named(name: &str, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {name}: {error}"))
}
