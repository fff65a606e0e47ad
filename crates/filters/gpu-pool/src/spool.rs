//! A job's output between its writing and its turn on stdout, kept on disk unless it is small.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use tempfile::SpooledTempFile;

const MEMORY_LIMIT: usize = 64 << 10;

pub struct Spool {
    file: SpooledTempFile,
    first_byte: Option<u8>,
    last_byte: Option<u8>,
    /// The first failure to keep output. The job is still read to its end.
    error: Option<io::Error>,
}

impl Spool {
    pub fn new() -> Self {
        Self { file: SpooledTempFile::new(MEMORY_LIMIT), first_byte: None, last_byte: None, error: None }
    }

    pub fn append(&mut self, bytes: &[u8]) {
        if self.error.is_none() {
            self.error = self.file.write_all(bytes).err();
            self.first_byte = self.first_byte.or(bytes.first().copied());
            self.last_byte = bytes.last().copied().or(self.last_byte);
        }
    }

    /// Ends a line that was cut short, so that the next job's output does not join it.
    pub fn end_line(&mut self) {
        if self.last_byte.is_some_and(|byte| byte != b'\n') {
            self.error = self.error.take().or(self.file.seek(SeekFrom::End(0)).err());
            self.append(b"\n");
        }
    }

    pub fn is_empty(&self) -> bool {
        self.last_byte.is_none()
    }

    pub fn starts_with(&self, byte: u8) -> bool {
        self.first_byte == Some(byte)
    }

    /// All of it, from the start.
    pub fn reader(&mut self) -> io::Result<impl Read> {
        if let Some(error) = &self.error {
            return Err(cannot_keep(error));
        }
        self.file.rewind()?;
        Ok(&mut self.file)
    }

    pub fn copy_to(mut self, out: &mut impl Write) -> io::Result<u64> {
        io::copy(&mut self.reader()?, out)
    }
}

/// One file for all outputs that wait for an earlier job, since there can be more than we may open.
#[derive(Default)]
pub struct Parking(Option<File>);

impl Parking {
    pub fn park(&mut self, spool: Spool) -> io::Result<Range<u64>> {
        if spool.is_empty() {
            return Ok(0..0);
        }
        let file = match &mut self.0 {
            Some(file) => file,
            none => none.insert(tempfile::tempfile().map_err(|error| cannot_keep(&error))?),
        };
        let start = file.seek(SeekFrom::End(0))?;
        Ok(start..start + spool.copy_to(file)?)
    }

    pub fn copy_to(&mut self, range: Range<u64>, out: &mut impl Write) -> io::Result<()> {
        if let Some(file) = self.0.as_mut().filter(|_| !range.is_empty()) {
            file.seek(SeekFrom::Start(range.start))?;
            io::copy(&mut file.take(range.end - range.start), out)?;
        }
        Ok(())
    }

    /// Gives the space back; every range is void after this.
    pub fn clear(&mut self) {
        self.0 = None;
    }
}

fn cannot_keep(error: &io::Error) -> io::Error {
    io::Error::other(format!(
        "cannot keep a job's output in {} (TMPDIR names another folder): {error}",
        std::env::temp_dir().display()
    ))
}
