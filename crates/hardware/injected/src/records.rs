//! The starts of CUPTI's activity records, which are alike from CUDA 11.8 to 13.5.

use std::ffi::c_char;

const COPY: u32 = 1;
const MEMSET: u32 = 2;
/// The kind that records each call of the driver. It is dear, and only ever enabled as the process ends.
pub const DRIVER_CALL: u32 = 4;
/// The kind that times kernels without making them run one after another.
const CONCURRENT_KERNEL: u32 = 10;
const PEER_COPY: u32 = 22;
const MEMORY: u32 = 49;
/// The kinds that are recorded throughout. Those of waits would triple what tracing costs a job that is limited by
/// its host, so the calls that wait are watched instead.
pub const KINDS: [u32; 5] = [CONCURRENT_KERNEL, COPY, PEER_COPY, MEMSET, MEMORY];

const ALLOCATION: u32 = 1;
const RELEASE: u32 = 2;
const DEVICE_MEMORY: u32 = 3;

/// A record of one of the kinds that are read.
pub enum Record<'a> {
    Kernel(&'a Kernel),
    Copy(&'a Transfer, Origin),
    Memset(&'a Transfer, Origin),
    Memory(&'a Memory),
    DriverCall,
}

/// What launched a copy or a memset.
#[derive(Clone, Copy)]
pub struct Origin {
    pub correlation: u32,
    pub graph: u32,
}

/// `CUpti_ActivityKernel8` to `CUpti_ActivityKernel13`.
#[repr(C)]
pub struct Kernel {
    _kind_and_configuration: [u16; 3],
    pub registers: u16,
    _cache: [u32; 2],
    pub start: u64,
    pub end: u64,
    _completed: u64,
    pub device: u32,
    _context: u32,
    pub stream: u32,
    /// The three sizes of the grid, and the three of the block.
    pub geometry: [u32; 6],
    pub static_shared_bytes: u32,
    pub dynamic_shared_bytes: u32,
    _local_memory: [u32; 2],
    pub correlation: u32,
    _grid_id: i64,
    pub name: *const c_char,
    _launch: [u32; 11],
    pub graph: u32,
}

/// What the records of copies, peer copies and memsets share. A memset has its value in place of `from` and `to`.
#[repr(C)]
pub struct Transfer {
    _kind_and_direction: [u8; 5],
    pub from: u8,
    pub to: u8,
    pub bytes: u64,
    pub start: u64,
    pub end: u64,
    pub device: u32,
    _context: u32,
    pub stream: u32,
}

/// `CUpti_ActivityMemory3` and `CUpti_ActivityMemory4`. What is taken from a memory pool has such a record too.
#[repr(C)]
pub struct Memory {
    _kind: u32,
    operation: u32,
    memory_kind: u32,
    _address: u64,
    bytes: i64,
    pub time: u64,
    _caller_and_process: [u32; 3],
    pub device: u32,
}

impl Memory {
    /// By how many bytes the device memory in use grew, if it is device memory.
    pub fn growth(&self) -> Option<i64> {
        match (self.memory_kind, self.operation) {
            (DEVICE_MEMORY, ALLOCATION) => Some(self.bytes),
            (DEVICE_MEMORY, RELEASE) => Some(-self.bytes),
            _ => None,
        }
    }
}

impl Record<'_> {
    /// The record at `start`, if its kind is read.
    ///
    /// # Safety
    /// `start` must be a record in a buffer that CUPTI has returned, and that outlives the result.
    pub unsafe fn at(start: *const u32) -> Option<Self> {
        // SAFETY: each record is aligned to 8 bytes and starts with its kind, which tells its layout.
        unsafe {
            let origin = |correlation, graph| Origin {
                correlation: *start.byte_add(correlation),
                graph: *start.byte_add(graph),
            };
            Some(match *start {
                CONCURRENT_KERNEL => Self::Kernel(&*start.cast()),
                COPY => Self::Copy(&*start.cast(), origin(44, 72)),
                PEER_COPY => Self::Copy(&*start.cast(), origin(60, 80)),
                MEMSET => Self::Memset(&*start.cast(), origin(44, 72)),
                MEMORY => Self::Memory(&*start.cast()),
                DRIVER_CALL => Self::DriverCall,
                _ => return None,
            })
        }
    }
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use super::*;

    #[test]
    fn the_fields_lie_where_the_headers_put_them() {
        assert_eq!((offset_of!(Kernel, registers), offset_of!(Kernel, start)), (6, 16));
        assert_eq!((offset_of!(Kernel, geometry), offset_of!(Kernel, correlation)), (52, 92));
        assert_eq!((offset_of!(Kernel, name), offset_of!(Kernel, graph)), (104, 156));
        assert_eq!((offset_of!(Transfer, bytes), offset_of!(Transfer, stream)), (8, 40));
        assert_eq!((offset_of!(Memory, bytes), offset_of!(Memory, device)), (24, 52));
    }
}
