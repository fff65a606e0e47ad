//! Batches of rows on disk, and their merging.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use crate::order::{self, KeyOf};
use crate::row::{self, Row, SIZE_BYTES};

const BUFFER_SIZE: usize = 1 << 16;

pub struct Spill {
    /// The file has no name, so it disappears when the process ends, even by a kill.
    file: File,
    batches: Vec<Range<u64>>,
}

impl Spill {
    pub fn new() -> io::Result<Self> {
        Ok(Self { file: tempfile::tempfile()?, batches: Vec::new() })
    }

    pub fn add(&mut self, packed: &[u8]) -> io::Result<()> {
        let start = self.batches.last().map_or(0, |last| last.end);
        self.batches.push(start..start + packed.len() as u64);
        self.file.write_all_at(packed, start)
    }

    /// Sorts each batch in its place in the file, with `packed` as the buffer.
    pub fn sort_batches(&mut self, mut packed: Vec<u8>, key_of: &KeyOf<'_>) -> io::Result<()> {
        for batch in &mut self.batches {
            packed.resize((batch.end - batch.start) as usize, 0);
            self.file.read_exact_at(&mut packed, batch.start)?;
            let mut out = BufWriter::with_capacity(BUFFER_SIZE, &self.file);
            out.seek(SeekFrom::Start(batch.start))?;
            for row in order::of(&packed, key_of) {
                out.write_all(&packed[row])?;
            }
            out.flush()?;
            batch.end = out.stream_position()?;
        }
        Ok(())
    }

    /// Hands `take` the rows of all sorted batches in order, for as long as it returns true.
    pub fn merge(&self, key_of: &KeyOf<'_>, mut take: impl FnMut(&[u8]) -> bool) -> io::Result<()> {
        let open = |rest: &Range<u64>| BufReader::with_capacity(BUFFER_SIZE, Part(&self.file, rest.clone()));
        let mut batches: Vec<_> = self.batches.iter().map(open).collect();
        let mut heads = BinaryHeap::new();
        for (batch, reader) in batches.iter_mut().enumerate() {
            let mut head = Head { batch, ..Head::default() };
            if head.advance(reader, key_of)? {
                heads.push(Reverse(head));
            }
        }
        while let Some(mut least) = heads.peek_mut() {
            let Reverse(head) = &mut *least;
            if !take(&head.row) {
                break;
            }
            if !head.advance(&mut batches[head.batch], key_of)? {
                PeekMut::pop(least);
            }
        }
        Ok(())
    }
}

/// The next row of a batch.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Head {
    key: Vec<u8>,
    batch: usize,
    row: Vec<u8>,
}

impl Head {
    fn advance(&mut self, reader: &mut impl BufRead, key_of: &KeyOf<'_>) -> io::Result<bool> {
        if reader.fill_buf()?.is_empty() {
            return Ok(false);
        }
        self.row.resize(SIZE_BYTES, 0);
        reader.read_exact(&mut self.row)?;
        self.row.resize(row::size_of_first(&self.row), 0);
        reader.read_exact(&mut self.row[SIZE_BYTES..])?;
        let row = Row::first_of(&self.row);
        self.key.clear();
        key_of(row, &mut self.key);
        self.key.extend_from_slice(row.place());
        Ok(true)
    }
}

/// A file, and the bytes of it that are still to be read.
struct Part<'a>(&'a File, Range<u64>);

impl Read for Part<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(file, rest) = self;
        let count = buffer.len().min((rest.end - rest.start) as usize);
        file.read_exact_at(&mut buffer[..count], rest.start)?;
        rest.start += count as u64;
        Ok(count)
    }
}
