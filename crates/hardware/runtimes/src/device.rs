//! The traits that every vendor's runtime implements.

use crate::error::Result;
use crate::launch::{Launch, Parameter};

/// How many bytes the host holds at a time while it copies or compares a buffer.
pub const PIECE: usize = 4 << 20;

/// Something that runs kernels.
pub trait Device {
    /// Its model.
    fn name(&self) -> Option<String>;

    /// What a compiler calls it, such as `sm_90`.
    fn arch(&self) -> Option<String>;

    /// Waits for the part of opening that goes on in the background. The methods below would wait by themselves.
    fn finish_opening(&self) -> Result<()> {
        Ok(())
    }

    /// Allocates `size` bytes, aligned to 256 at least.
    fn allocate(&self, size: usize) -> Result<Box<dyn Memory>>;

    /// Loads the kernel and binds it to its arguments.
    fn load(&self, launch: &Launch, parameters: &[Parameter]) -> Result<Box<dyn Kernel>>;

    /// Pushes all buffers out of the last-level cache.
    fn flush_cache(&mut self) -> Result<()>;
}

/// Bytes on a device. Ranges must lie within them.
pub trait Memory {
    /// The device's address of the first byte.
    fn address(&self) -> u64;

    /// Copies `bytes` to `offset`.
    fn write(&mut self, offset: usize, bytes: &[u8]) -> Result<()>;

    /// Fills `bytes` from `offset`.
    fn read(&self, offset: usize, bytes: &mut [u8]) -> Result<()>;

    /// Whether `bytes` are what is at `offset`.
    fn holds(&self, offset: usize, bytes: &[u8]) -> Result<bool> {
        let mut room = vec![0; bytes.len().min(PIECE)];
        for (start, piece) in (offset..).step_by(PIECE).zip(bytes.chunks(PIECE)) {
            let found = &mut room[..piece.len()];
            self.read(start, found)?;
            if found != piece {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Copies `size` bytes between two ranges that do not overlap, before the next launch.
    fn copy(&mut self, from: usize, to: usize, size: usize) -> Result<()>;
}

/// A kernel with its arguments.
pub trait Kernel {
    /// Launches it and waits for its end.
    fn run(&mut self) -> Result<()>;

    /// Like [`Kernel::run`], and gives the milliseconds that it took. If it `may_repeat`, a kernel too short
    /// for the clock is run several times, for their mean.
    fn time(&mut self, may_repeat: bool) -> Result<f64>;

    /// Why the times are less exact than usual, if they are.
    fn doubt(&self) -> Option<&'static str> {
        None
    }
}
