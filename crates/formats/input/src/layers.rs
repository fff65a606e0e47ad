//! A reader in front of which bytes can be put back, and one that keeps what it reads so that it can be.

use std::io::{self, BufRead, BufReader, Read, Seek, Write};

use tempfile::SpooledTempFile;

/// More than this many bytes are kept on disk.
const MEMORY_LIMIT: usize = 8 << 20;

type Layer<'a> = Box<dyn BufRead + Send + 'a>;

pub struct Layers<'a> {
    source: Layer<'a>,
    /// What was put back. The last is read first.
    returned: Vec<Layer<'a>>,
}

impl<'a> Layers<'a> {
    pub fn new(source: impl BufRead + Send + 'a) -> Self {
        Self { source: Box::new(source), returned: Vec::new() }
    }

    pub fn put_back(&mut self, bytes: impl BufRead + Send + 'a) {
        self.returned.push(Box::new(bytes));
    }

    pub fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while let Some(last) = self.returned.last_mut()
            && last.fill_buf()?.is_empty()
        {
            self.returned.pop();
        }
        self.returned.last_mut().unwrap_or(&mut self.source).fill_buf()
    }

    pub fn consume(&mut self, count: usize) {
        self.returned.last_mut().unwrap_or(&mut self.source).consume(count);
    }
}

/// The bytes of an input, for a parser whose reading may have to be undone.
pub struct Attempt<'l, 'a> {
    layers: &'l mut Layers<'a>,
    /// The bytes that have been taken from the layers, unless they can no longer be put back.
    kept: Option<SpooledTempFile>,
    buffer: Vec<u8>,
    /// How much of `buffer` has been read.
    position: usize,
    /// The number of line ends before `buffer`.
    line_ends: u64,
}

impl<'l, 'a> Attempt<'l, 'a> {
    pub(crate) fn new(layers: &'l mut Layers<'a>) -> Self {
        Self {
            layers,
            kept: Some(SpooledTempFile::new(MEMORY_LIMIT)),
            buffer: Vec::new(),
            position: 0,
            line_ends: 0,
        }
    }

    /// Gives up the chance of undoing, which saves keeping a copy.
    pub fn commit(&mut self) {
        self.kept = None;
    }

    /// The number of lines that have been read to their end.
    pub fn lines(&self) -> u64 {
        self.line_ends + count_line_ends(&self.buffer[..self.position])
    }

    /// Leaves the input after what has been read, or before it if `undoes`. Returns the lines that are gone.
    pub(crate) fn finish(mut self, undoes: bool) -> io::Result<u64> {
        let lines = self.lines();
        match self.kept.take().filter(|_| undoes) {
            Some(mut kept) => {
                kept.rewind()?;
                self.layers.put_back(BufReader::new(kept));
                Ok(0)
            }
            None => {
                self.layers.put_back(io::Cursor::new(self.buffer.split_off(self.position)));
                Ok(lines)
            }
        }
    }

    /// A small document is taken a line at a time, so that little has to be put back after it.
    fn refill(&mut self) -> io::Result<()> {
        self.line_ends = self.lines();
        let available = self.layers.fill_buf()?;
        let is_small = self.line_ends < 100;
        let line_end = memchr::memchr(b'\n', available).filter(|_| is_small);
        self.buffer.clear();
        self.buffer.extend_from_slice(line_end.map_or(available, |end| &available[..=end]));
        self.position = 0;
        self.layers.consume(self.buffer.len());
        match &mut self.kept {
            Some(kept) => kept.write_all(&self.buffer),
            None => Ok(()),
        }
    }
}

impl Read for Attempt<'_, '_> {
    #[inline]
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.position == self.buffer.len() {
            self.refill()?;
        }
        let count = (&self.buffer[self.position..]).read(out)?;
        self.position += count;
        Ok(count)
    }
}

fn count_line_ends(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}
