//! A buffer between two stretches that cannot be touched, so that a kernel which jumps over its guard
//! bands crashes, rather than change what it is checked against.

use std::ptr;

use rustix::mm::{self, MapFlags, MprotectFlags, ProtFlags};

use crate::device::Memory;
use crate::error::{Error, Result};

/// The size of the inaccessible region on each side. It takes only address space, so it can be generous.
const GUARD_SIZE: usize = 64 << 20;

pub struct Mapping {
    start: *mut u8,
    size: usize,
}

impl Mapping {
    pub fn new(size: usize) -> Result<Self> {
        let failure = |error| Error::Launch(format!("cannot allocate {size} bytes: {error}"));
        // SAFETY: a new anonymous mapping aliases nothing, and the part made writable lies within it.
        unsafe {
            let whole = mm::mmap_anonymous(
                ptr::null_mut(),
                size + 2 * GUARD_SIZE,
                ProtFlags::empty(),
                MapFlags::PRIVATE,
            );
            let mapping = Self { start: whole.map_err(failure)?.cast::<u8>().add(GUARD_SIZE), size };
            mm::mprotect(mapping.start.cast(), size, MprotectFlags::READ | MprotectFlags::WRITE)
                .map_err(failure)?;
            Ok(mapping)
        }
    }

    fn bytes(&self) -> &[u8] {
        // SAFETY: as in `bytes_mut`.
        unsafe { std::slice::from_raw_parts(self.start, self.size) }
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: the range is ours and initialised, and no kernel runs while the slice lives.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.size) }
    }
}

impl Memory for Mapping {
    fn address(&self) -> u64 {
        self.start.expose_provenance() as u64
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) -> Result<()> {
        self.bytes_mut()[offset..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn read(&self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        bytes.copy_from_slice(&self.bytes()[offset..][..bytes.len()]);
        Ok(())
    }

    fn holds(&self, offset: usize, bytes: &[u8]) -> Result<bool> {
        Ok(self.bytes()[offset..].starts_with(bytes))
    }

    fn copy(&mut self, from: usize, to: usize, size: usize) -> Result<()> {
        self.bytes_mut().copy_within(from..from + size, to);
        Ok(())
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `new` made, and nothing refers to it any more.
        let _ = unsafe { mm::munmap(self.start.sub(GUARD_SIZE).cast(), self.size + 2 * GUARD_SIZE) };
    }
}
