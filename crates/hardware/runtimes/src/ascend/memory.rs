//! Buffers on an Ascend NPU.

use std::rc::Rc;

use super::driver::{Direction, Queue};
use crate::device::Memory;
use crate::error::{Error, Result};
use crate::library::call;

/// The allocation policy `ACL_MEM_MALLOC_HUGE_FIRST`.
const HUGE_PAGES_FIRST: i32 = 0;

pub struct Allocation {
    queue: Rc<Queue>,
    pub address: u64,
}

impl Allocation {
    pub fn new(queue: &Rc<Queue>, size: usize) -> Result<Self> {
        let mut address = 0;
        // SAFETY: the pointer is to a live variable.
        unsafe { call!(queue.driver, allocate(&mut address, size, HUGE_PAGES_FIRST)) }
            .map_err(|cause| Error::Launch(format!("cannot allocate {size} bytes: {cause}")))?;
        Ok(Self { queue: Rc::clone(queue), address })
    }

    /// Waits for the copy. Every launch is waited for too, so none can overtake it.
    fn transfer(&self, to: u64, from: u64, size: usize, direction: Direction) -> Result<()> {
        // SAFETY: a range on the host is the caller's slice; the runtime checks the device's.
        unsafe { call!(self.queue.driver, copy(to, size, from, size, direction)) }.map_err(Error::Crash)
    }
}

impl Memory for Allocation {
    fn address(&self) -> u64 {
        self.address
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) -> Result<()> {
        let from = bytes.as_ptr().expose_provenance() as u64;
        self.transfer(self.address + offset as u64, from, bytes.len(), Direction::ToDevice)
    }

    fn read(&self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let to = bytes.as_mut_ptr().expose_provenance() as u64;
        self.transfer(to, self.address + offset as u64, bytes.len(), Direction::ToHost)
    }

    fn copy(&mut self, from: usize, to: usize, size: usize) -> Result<()> {
        self.transfer(self.address + to as u64, self.address + from as u64, size, Direction::WithinDevice)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: the address came from `allocate` and is freed once.
        let _ = unsafe { call!(self.queue.driver, free(self.address)) };
    }
}
