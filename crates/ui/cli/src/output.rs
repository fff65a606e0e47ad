//! Standard output, or a file that is replaced whole or not at all.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufWriter, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use atomic_write_file::unix::OpenOptionsExt;

/// A name has at most 255 bytes, and `AtomicWriteFile` adds eight to it for its temporary file.
const LONGEST_NAME: usize = 255 - 8;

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
        let is_stream = path.starts_with("/dev/fd") || path == Path::new("/dev/stdout");
        if is_stream || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
            return Ok(Self::new(name, File::options().append(true).open(path)?, None));
        }
        // Through a symbolic link it is the target that is replaced.
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let replacement = Replacement::of(target)?;
        Ok(Self::new(name, replacement.file.as_file().try_clone()?, Some(replacement)))
    }

    fn new(name: String, file: File, replacement: Option<Replacement>) -> Self {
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

/// A file that is to take the place of `target`. Where the file system allows, it has no name until then, so that
/// a kill leaves nothing behind.
struct Replacement {
    file: AtomicWriteFile,
    target: PathBuf,
    /// The path that the file has for a moment, if the target's name is too long for `AtomicWriteFile`.
    short_path: Option<PathBuf>,
}

impl Replacement {
    fn of(target: PathBuf) -> io::Result<Self> {
        let is_long = target.file_name().is_some_and(|name| name.len() > LONGEST_NAME);
        let short_path =
            is_long.then(|| target.with_file_name(format!(".{:x}", RandomState::new().hash_one(&target))));
        // The permissions are kept, but not the owner, who may have no id inside a container.
        let file =
            AtomicWriteFile::options().preserve_owner(false).open(short_path.as_ref().unwrap_or(&target))?;
        match fs::metadata(&target) {
            Ok(old) if is_long => file.set_permissions(old.permissions())?,
            Err(error) if error.kind() == io::ErrorKind::InvalidFilename => return Err(error),
            _ => {}
        }
        Ok(Self { file, target, short_path })
    }

    fn commit(self) -> io::Result<()> {
        self.file.commit()?;
        match self.short_path {
            Some(short_path) => fs::rename(short_path, self.target),
            None => Ok(()),
        }
    }
}

fn named(name: &str, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {name}: {error}"))
}
