//! A GPU's memory.
//!
//! Bytes go to and fro a piece at a time, through the queue's pinned room. The driver would do the same, but on one
//! thread, and in a search the other workers wait for these copies.

use std::rc::Rc;

use rayon::prelude::*;

use super::queue::Queue;
use crate::device::{Memory, PIECE};
use crate::error::{Error, Result};
use crate::library::call;

/// How much of a piece one thread copies or compares.
const SHARE: usize = 1 << 20;

pub struct Allocation {
    queue: Rc<Queue>,
    address: u64,
}

impl Allocation {
    pub fn new(queue: Rc<Queue>, size: usize) -> Result<Self> {
        let mut address = 0;
        // SAFETY: the pointer is to a live variable.
        unsafe { call!(queue.driver, allocate(&mut address, size)) }
            .map_err(|cause| Error::Launch(format!("cannot allocate {size} bytes: {cause}")))?;
        Ok(Self { queue, address })
    }

    /// The addresses of the pieces from `offset` on.
    fn addresses(&self, offset: usize) -> impl Iterator<Item = u64> {
        (self.address + offset as u64..).step_by(PIECE)
    }

    /// Shows `look` the `size` bytes at `address`, which are one piece at most.
    fn fetch<T>(&self, address: u64, size: usize, look: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let room = &mut self.queue.room.borrow_mut()[..size];
        // SAFETY: the host's range is the slice; the driver checks the device's.
        unsafe { call!(self.queue.driver, download(room.as_mut_ptr(), address, size)) }
            .map_err(Error::Crash)?;
        Ok(look(room))
    }
}

impl Memory for Allocation {
    fn address(&self) -> u64 {
        self.address
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) -> Result<()> {
        for (address, piece) in self.addresses(offset).zip(bytes.chunks(PIECE)) {
            let room = &mut self.queue.room.borrow_mut()[..piece.len()];
            copy_in_parallel(piece, room);
            // SAFETY: as in `fetch`. The call returns when the room is free again.
            unsafe { call!(self.queue.driver, upload(address, room.as_ptr(), room.len())) }
                .map_err(Error::Crash)?;
        }
        Ok(())
    }

    fn read(&self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        for (address, piece) in self.addresses(offset).zip(bytes.chunks_mut(PIECE)) {
            self.fetch(address, piece.len(), |found| copy_in_parallel(found, piece))?;
        }
        Ok(())
    }

    fn holds(&self, offset: usize, bytes: &[u8]) -> Result<bool> {
        for (address, piece) in self.addresses(offset).zip(bytes.chunks(PIECE)) {
            let is_same =
                |found: &[u8]| found.par_chunks(SHARE).zip(piece.par_chunks(SHARE)).all(|(a, b)| a == b);
            if !self.fetch(address, piece.len(), is_same)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn copy(&mut self, from: usize, to: usize, size: usize) -> Result<()> {
        let (from, to) = (self.address + from as u64, self.address + to as u64);
        // SAFETY: both ranges are on the device.
        unsafe { call!(self.queue.driver, copy(to, from, size, self.queue.stream)) }.map_err(Error::Crash)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: the address came from `allocate` and is freed once.
        let _ = unsafe { call!(self.queue.driver, free(self.address)) };
    }
}

fn copy_in_parallel(from: &[u8], to: &mut [u8]) {
    to.par_chunks_mut(SHARE).zip(from.par_chunks(SHARE)).for_each(|(to, from)| to.copy_from_slice(from));
}
