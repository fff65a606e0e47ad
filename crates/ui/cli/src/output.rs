//! Standard output, or a file that is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::fd::AsFd;
use std::path::Path;

use crate::replacement::Replacement;

/// A buffered destination. Nothing counts as written until [`Output::finish`] succeeds.
pub struct Output {
    name: String,
    writer: BufWriter<File>,
    replacement: Option<Replacement>,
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
        let existing = fs::metadata(path).ok();
        let is_stream = path.starts_with("/dev/fd") || path == Path::new("/dev/stdout");
        if is_stream || existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return Ok(Self::new(name, File::options().append(true).open(path)?, None));
        }
        // Through a symbolic link it is the target that is replaced.
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let (file, replacement) = Replacement::of(target)?;
        if let Some(metadata) = existing {
            file.set_permissions(metadata.permissions())?;
        }
        Ok(Self::new(name, file, Some(replacement)))
    }

    fn new(name: String, file: File, replacement: Option<Replacement>) -> Self {
        Self { name, writer: BufWriter::with_capacity(1 << 16, file), replacement }
    }

    /// Flushes, and puts a file in its place.
    pub fn finish(mut self) -> io::Result<()> {
        self.flush()?;
        if let Some(replacement) = self.replacement {
            replacement.finish(self.writer.get_ref()).map_err(|error| named(&self.name, &error))?;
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
