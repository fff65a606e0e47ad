//! Keeps a job's output between its writing and its turn on stdout, on disk unless it is small.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use tempfile::SpooledTempFile;

const MEMORY_LIMIT: usize = 64 << 10;

/// One stream of one job.
pub struct Spool {
    file: SpooledTempFile,
    first_byte: Option<u8>,
    last_byte: Option<u8>,
    has_brace: bool,
    /// The first failure to keep output. The job is still read to its end.
    error: Option<io::Error>,
}

impl Spool {
    pub fn new() -> Self {
        let file = SpooledTempFile::new(MEMORY_LIMIT);
        Self { file, first_byte: None, last_byte: None, has_brace: false, error: None }
    }

    pub fn append(&mut self, bytes: &[u8]) {
        if self.error.is_none() {
            self.error = self.file.write_all(bytes).err();
            self.first_byte = self.first_byte.or(bytes.first().copied());
            self.last_byte = bytes.last().copied().or(self.last_byte);
            self.has_brace = self.has_brace || bytes.contains(&b'{');
        }
    }

    /// Adds all of `other`, beginning on a new line.
    pub fn append_spool(&mut self, other: &mut Self) {
        self.end_line();
        if let Err(error) = self.file.seek(SeekFrom::End(0)) {
            self.fail(error);
        }
        if let Err(error) = other.read_in_pieces(|piece| self.append(piece)) {
            self.fail(other.error.take().unwrap_or(error));
        }
    }

    /// Hands the whole output to `take`, a piece at a time.
    pub fn read_in_pieces(&mut self, mut take: impl FnMut(&[u8])) -> io::Result<()> {
        let (mut reader, mut piece) = (self.reader()?, vec![0; MEMORY_LIMIT]);
        loop {
            match reader.read(&mut piece)? {
                0 => return Ok(()),
                length => take(&piece[..length]),
            }
        }
    }

    /// Notes that some of the output could not be kept.
    pub fn fail(&mut self, error: io::Error) {
        self.error.get_or_insert(error);
    }

    /// Whether the output holds a `{`, without which it holds no record.
    pub fn has_brace(&self) -> bool {
        self.has_brace
    }

    /// Adds a newline if the last line has none.
    pub fn end_line(&mut self) {
        if self.error.is_none() && self.last_byte.is_some_and(|byte| byte != b'\n') {
            self.error = self.file.seek(SeekFrom::End(0)).err();
            self.append(b"\n");
        }
    }

    pub fn is_empty(&self) -> bool {
        self.last_byte.is_none()
    }

    pub fn starts_with(&self, byte: u8) -> bool {
        self.first_byte == Some(byte)
    }

    /// Why some of the output could not be kept, if that happened.
    pub fn error(&self) -> Option<io::Error> {
        self.error.as_ref().map(cannot_keep)
    }

    /// Reads the whole output from its start.
    pub fn reader(&mut self) -> io::Result<impl Read> {
        if let Some(error) = self.error() {
            return Err(error);
        }
        self.file.rewind()?;
        Ok(&mut self.file)
    }
}

/// One file for all outputs that wait for an earlier job, since there can be more of them than we may open files.
#[derive(Default)]
pub struct Archive(Option<File>);

impl Archive {
    /// Copies `spool` to the end of the file, and returns where it lies.
    pub fn add(&mut self, spool: &mut Spool) -> io::Result<Range<u64>> {
        if spool.is_empty() {
            return Ok(0..0);
        }
        self.append(&mut spool.reader()?).map_err(|error| cannot_keep(&error))
    }

    pub fn copy_to(&mut self, range: &Range<u64>, out: &mut impl Write) -> io::Result<()> {
        if let Some(file) = &mut self.0 {
            file.seek(SeekFrom::Start(range.start))?;
            io::copy(&mut file.take(range.end - range.start), out)?;
        }
        Ok(())
    }

    /// Gives the space back. No range is valid after this.
    pub fn clear(&mut self) {
        self.0 = None;
    }

    fn append(&mut self, source: &mut impl Read) -> io::Result<Range<u64>> {
        let file = match &mut self.0 {
            Some(file) => file,
            None => self.0.insert(tempfile::tempfile()?),
        };
        let start = file.seek(SeekFrom::End(0))?;
        Ok(start..start + io::copy(source, file)?)
    }
}

fn cannot_keep(error: &io::Error) -> io::Error {
    io::Error::other(format!(
        "cannot keep a job's output in {} (TMPDIR names another folder): {error}",
        std::env::temp_dir().display()
    ))
}
