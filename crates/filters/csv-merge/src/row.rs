//! A row packed into bytes, the same in memory and on disk.
//!
//! It is its size, its place in the input and its number of cells; each cell's column, kind and length; and
//! then the cells' text.

use records::{Kind, Value};

/// A column's place in the output.
pub type Column = usize;

/// How many bytes at the start of a row give its size.
pub const SIZE_BYTES: usize = 4;
const PLACE: std::ops::Range<usize> = SIZE_BYTES..12;
const HEAD_BYTES: usize = 14;
const CELL_BYTES: usize = 6;
const KINDS: [Kind; 3] = [Kind::Text, Kind::Number, Kind::Json];
/// A column shares 16 bits with its cell's kind.
const KIND_BITS: u32 = 2;

#[derive(Clone, Copy)]
pub struct Row<'a> {
    bytes: &'a [u8],
    cells: &'a [[u8; CELL_BYTES]],
    text: &'a str,
}

impl<'a> Row<'a> {
    /// The row with which `packed` starts.
    pub fn first_of(packed: &'a [u8]) -> Self {
        let bytes = &packed[..size_of_first(packed)];
        let count = usize::from(u16::from_le_bytes([bytes[PLACE.end], bytes[PLACE.end + 1]]));
        let (cells, text) = bytes[HEAD_BYTES..].split_at(count * CELL_BYTES);
        Self {
            bytes,
            cells: cells.as_chunks().0,
            text: str::from_utf8(text).expect("it was packed from text"),
        }
    }

    /// All rows in `packed`.
    pub fn all_of(mut packed: &'a [u8]) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let row = (!packed.is_empty()).then(|| Self::first_of(packed))?;
            packed = &packed[row.bytes.len()..];
            Some(row)
        })
    }

    pub fn bytes(self) -> &'a [u8] {
        self.bytes
    }

    /// Its place in the input, in bytes that sort as the number does.
    pub fn place(self) -> &'a [u8] {
        &self.bytes[PLACE]
    }

    /// Replaces the row in `packed` with this one, which takes over its place in the input.
    pub fn replace(self, packed: &mut Vec<u8>) {
        packed[..PLACE.start].copy_from_slice(&self.bytes[..PLACE.start]);
        packed.truncate(PLACE.end);
        packed.extend_from_slice(&self.bytes[PLACE.end..]);
    }

    pub fn cells(self) -> impl Iterator<Item = (Column, Value<'a>)> {
        let mut rest = self.text;
        self.cells.iter().map(move |&[low, high, length @ ..]| {
            let label = usize::from(u16::from_le_bytes([low, high]));
            let text;
            (text, rest) = rest.split_at(u32::from_le_bytes(length) as usize);
            (label >> KIND_BITS, Value { kind: KINDS[label % (1 << KIND_BITS)], text })
        })
    }
}

/// The size of the row with which `packed` starts.
pub fn size_of_first(packed: &[u8]) -> usize {
    u32::from_le_bytes([packed[0], packed[1], packed[2], packed[3]]) as usize
}

/// Packs one row after another, in one buffer.
#[derive(Default)]
pub struct Packer {
    bytes: Vec<u8>,
    count: usize,
}

impl Packer {
    /// Starts a row that will have `count` cells.
    pub fn start(&mut self, place: u64, count: usize) {
        self.bytes.clear();
        self.bytes.resize(HEAD_BYTES + count * CELL_BYTES, 0);
        self.bytes[PLACE].copy_from_slice(&place.to_be_bytes());
        self.bytes[PLACE.end..HEAD_BYTES].copy_from_slice(&(count as u16).to_le_bytes());
        self.count = 0;
    }

    pub fn add(&mut self, column: Column, value: Value<'_>) {
        let kind = KINDS.iter().take_while(|&&kind| kind != value.kind).count();
        let cell = &mut self.bytes[HEAD_BYTES + self.count * CELL_BYTES..][..CELL_BYTES];
        cell[..2].copy_from_slice(&((column << KIND_BITS | kind) as u16).to_le_bytes());
        cell[2..].copy_from_slice(&(value.text.len() as u32).to_le_bytes());
        self.bytes.extend_from_slice(value.text.as_bytes());
        self.count += 1;
    }

    pub fn finish(&mut self) -> &[u8] {
        let size = self.bytes.len() as u32;
        self.bytes[..SIZE_BYTES].copy_from_slice(&size.to_le_bytes());
        &self.bytes
    }
}
