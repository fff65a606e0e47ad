//! One buffer on a device, between guard bands.

use runtimes::{Device, Memory, Result};
use tensor::{DType, Tensor};

use crate::plan::Buffer;

/// How many bytes of a pattern come from the host. The device makes the rest by copying.
const PATTERN_BLOCK: usize = 256 << 10;

/// The layout is band, data, band, and then a copy of the content if launches change it.
pub struct Guarded {
    memory: Box<dyn Memory>,
    band: Vec<u8>,
    size: usize,
    has_copy: bool,
}

impl Guarded {
    /// Allocates and fills `buffer`. Its `number` gives its bands a pattern that no other buffer's have.
    pub fn new(device: &dyn Device, buffer: &Buffer, number: usize) -> Result<Self> {
        let size = buffer.bytes();
        // A band is wide enough for a stray row of a large matrix.
        let band_size = size.clamp(64 << 10, 1 << 20).next_multiple_of(4096);
        let pattern = marker(buffer.dtype.lane(), number);
        let band = pattern.repeat(band_size / pattern.len());
        let has_copy = buffer.is_writable && buffer.content.is_some() && size > 0;
        let mut memory = device.allocate(2 * band_size + size * (1 + usize::from(has_copy)))?;
        memory.write(0, &band)?;
        memory.write(band_size + size, &band)?;
        let mut guarded = Self { memory, band, size, has_copy };
        guarded.fill(buffer, 0)?;
        guarded.poison(buffer)?;
        Ok(guarded)
    }

    /// Writes the content of `buffer`, if it has any, starting with its element `first` and wrapping around.
    pub fn fill(&mut self, buffer: &Buffer, first: usize) -> Result<()> {
        let Some(content) = buffer.content.as_ref().filter(|_| self.size > 0) else { return Ok(()) };
        let band = self.band.len();
        let (before, after) = content.bytes().split_at(first % content.count() * buffer.dtype.size());
        self.memory.write(band, after)?;
        if !before.is_empty() {
            self.memory.write(band + after.len(), before)?;
        }
        if self.has_copy { self.memory.copy(band, 2 * band + self.size, self.size) } else { Ok(()) }
    }

    pub fn address(&self) -> u64 {
        self.memory.address() + self.band.len() as u64
    }

    pub fn changes_at_each_launch(&self) -> bool {
        self.has_copy
    }

    /// Undoes the last launch.
    pub fn restore(&mut self) -> Result<()> {
        let band = self.band.len();
        if self.has_copy { self.memory.copy(2 * band + self.size, band, self.size) } else { Ok(()) }
    }

    /// Fills a buffer that has no content with what cannot pass for a result.
    fn poison(&mut self, buffer: &Buffer) -> Result<()> {
        if buffer.content.is_some() || self.size == 0 {
            return Ok(());
        }
        match plain_poison(buffer) {
            Some(byte) => self.repeat(&[byte]),
            None => self.memory.write(self.band.len(), poison_of(buffer).bytes()),
        }
    }

    /// Like [`Guarded::poison`], with one end of the type's range.
    pub fn saturate(&mut self, buffer: &Buffer, extreme: Extreme) -> Result<()> {
        if buffer.content.is_some() || self.size == 0 {
            return Ok(());
        }
        self.repeat(extreme.of(buffer.dtype.lane()).bytes())
    }

    /// Fills the data with copies of one number.
    fn repeat(&mut self, number: &[u8]) -> Result<()> {
        let (start, mut filled) = (self.band.len(), self.size.min(PATTERN_BLOCK));
        self.memory.write(start, &number.repeat(filled / number.len()))?;
        while filled < self.size {
            let more = filled.min(self.size - filled);
            self.memory.copy(start, start + filled, more)?;
            filled += more;
        }
        Ok(())
    }

    /// Whether the data are the bytes of `tensor`.
    pub fn holds(&self, tensor: &Tensor) -> Result<bool> {
        self.memory.holds(self.band.len(), tensor.bytes())
    }

    /// Fills `bytes` from this `offset` in the data.
    pub fn read_at(&self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        self.memory.read(self.band.len() + offset, bytes)
    }

    pub fn read(&self, buffer: &Buffer) -> Result<Tensor> {
        let mut tensor = Tensor::zeros(buffer.dtype, &buffer.shape);
        if self.size > 0 {
            self.memory.read(self.band.len(), tensor.bytes_mut())?;
        }
        Ok(tensor)
    }

    /// The offset from the data's start of a changed byte in the bands, the nearest of its band.
    pub fn overwritten_offset(&self) -> Result<Option<isize>> {
        // Comparing whole bands is many times as fast as searching them.
        if self.memory.holds(self.band.len() + self.size, &self.band)? && self.memory.holds(0, &self.band)? {
            return Ok(None);
        }
        let mut found = vec![0; self.band.len()];
        self.memory.read(self.band.len() + self.size, &mut found)?;
        if found != self.band {
            let at = found.iter().zip(&self.band).position(|(found, own)| found != own);
            return Ok(at.map(|at| (self.size + at) as isize));
        }
        self.memory.read(0, &mut found)?;
        if found != self.band {
            let at = found.iter().zip(&self.band).rposition(|(found, own)| found != own);
            return Ok(at.map(|at| at as isize - self.band.len() as isize));
        }
        Ok(None)
    }
}

/// An end of a type's range. `fmax` and `fmin` ignore NaN, and `atomicMax` a small integer, so only these
/// show that such a reduction never sets its start.
#[derive(Clone, Copy)]
pub enum Extreme {
    Highest,
    Lowest,
}

impl Extreme {
    fn of(self, lane: DType) -> Tensor {
        let is_highest = matches!(self, Self::Highest);
        if lane.is_float() {
            let infinity = if is_highest { f64::INFINITY } else { f64::NEG_INFINITY };
            return Tensor::from_numbers(lane, &[1], &[infinity]);
        }
        let highest = if lane.is_signed() { i64::MAX >> (64 - 8 * lane.size()) } else { -1 };
        let mut number = Tensor::zeros(lane, &[1]);
        lane.encode_integers(&[if is_highest { highest } else { !highest }], number.bytes_mut());
        number
    }
}

/// The pattern of a guard band. For floats it is a signalling NaN: reading it spoils a result, and any arithmetic on it changes its bits.
fn marker(lane: DType, number: usize) -> Vec<u8> {
    let tag = 1 + number as u64 % 63;
    let bits = match lane {
        DType::F16 => 0xFC00 | tag,
        DType::BF16 => 0xFF80 | tag,
        DType::F32 => 0xFF85_A500 | tag,
        DType::F64 => 0xFFF5_A5A5_A5A5_A500 | tag,
        _ => 0xA5A5_A5A5_A5A5_A580 | tag,
    };
    bits.to_le_bytes()[..lane.size()].to_vec()
}

/// The byte that makes up all of a buffer's poison, unless that depends on the expected numbers.
fn plain_poison(buffer: &Buffer) -> Option<u8> {
    let is_float = buffer.dtype.is_float();
    match &buffer.expected {
        None if !is_float => Some(0xA5),
        Some(_) if !is_float => None,
        Some(expected) if expected.tolerance.accepts_nan && expected.tensor.count_where(f64::is_nan) > 0 => {
            None
        }
        _ => Some(0xFF),
    }
}

/// What an output holds before a launch. No number of it passes for the expected one.
pub fn poison_of(buffer: &Buffer) -> Tensor {
    let (mut poison, lane) = (Tensor::zeros(buffer.dtype, &buffer.shape), buffer.dtype.lane());
    match (plain_poison(buffer), &buffer.expected) {
        (None, Some(expected)) if lane.is_float() => {
            for (place, bytes) in poison.bytes_mut().chunks_mut(lane.size()).enumerate() {
                bytes.fill(if expected.tensor.number(place).is_nan() { 0x55 } else { 0xFF });
            }
        }
        (None, Some(expected)) => {
            for (byte, want) in poison.bytes_mut().iter_mut().zip(expected.tensor.bytes()) {
                *byte = want ^ 0xA5;
            }
        }
        (byte, _) => poison.bytes_mut().fill(byte.unwrap_or(0xFF)),
    }
    poison
}
