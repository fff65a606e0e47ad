//! The part of CUPTI's interface that is used, as its headers declare it from CUDA 11.8 to 13.5.

use std::ffi::{c_char, c_int, c_void};
use std::ops::Range;
use std::path::Path;
use std::ptr;

use crate::system::Library;

/// The values of `cuptiGetVersion` whose records are known to start as [`KernelRecord`] does: CUDA 11.8 to 13.
const KNOWN_VERSIONS: Range<u32> = 18..140_000;
/// The activity kind that times kernels without making them run one after another.
const CONCURRENT_KERNEL: u32 = 10;
const DRIVER_API: u32 = 1;
const MULTIPLE_SUBSCRIBERS: c_int = 39;

/// The start of `CUpti_ActivityKernel8` to `CUpti_ActivityKernel13`.
#[repr(C)]
pub struct KernelRecord {
    kind: u32,
    _configuration: [u32; 3],
    pub start: u64,
    pub end: u64,
    _completed: u64,
    _device_context_stream: [u32; 3],
    /// The three sizes of the grid, and the three of the block.
    pub geometry: [u32; 6],
    _memory: [u32; 4],
    pub correlation: u32,
    _grid_id: i64,
    pub name: *const c_char,
}

/// `CUpti_CallbackData`: a call of the driver, as it begins or ends.
#[repr(C)]
pub struct DriverCall {
    /// 0 as the call begins and 1 as it ends.
    pub site: u32,
    _function: *const c_char,
    _parameters: *const c_void,
    /// The call's result, once it has ended.
    pub result: *const c_int,
    _symbol: *const c_char,
    _context: *const c_void,
    _context_id: u32,
    _correlation_data: *const u64,
    /// The number that the records of this call's kernels will carry.
    pub correlation: u32,
}

pub type OnCall = unsafe extern "C" fn(*mut c_void, u32, u32, *const DriverCall);
pub type LendBuffer = unsafe extern "C" fn(*mut *mut u8, *mut usize, *mut usize);
pub type TakeBuffer = unsafe extern "C" fn(*mut c_void, u32, *mut u8, usize, usize);

/// Why CUPTI does not trace for us.
pub enum Refusal {
    /// Another profiler has it.
    Taken,
    /// This copy of it cannot be used, for this reason.
    Unfit(String),
}

impl From<String> for Refusal {
    fn from(reason: String) -> Self {
        Self::Unfit(reason)
    }
}

/// A loaded libcupti.
#[derive(Clone, Copy)]
pub struct Cupti {
    subscribe: unsafe extern "C" fn(*mut *mut c_void, OnCall, *mut c_void) -> c_int,
    enable_callback: unsafe extern "C" fn(u32, *mut c_void, u32, u32) -> c_int,
    register: extern "C" fn(LendBuffer, TakeBuffer) -> c_int,
    enable: extern "C" fn(u32) -> c_int,
    flush: extern "C" fn(u32) -> c_int,
    next_record: unsafe extern "C" fn(*mut u8, usize, *mut *const u32) -> c_int,
    dropped: unsafe extern "C" fn(*mut c_void, u32, *mut usize) -> c_int,
}

impl Cupti {
    /// Loads the library at `path`, if the layout of its records is known.
    pub fn load(path: &Path) -> Result<Self, String> {
        let library = Library::open(path)?;
        // SAFETY: the types are those of CUPTI's headers.
        unsafe {
            let get_version: unsafe extern "C" fn(*mut u32) -> c_int =
                library.function(c"cuptiGetVersion")?;
            let mut version = 0;
            check("cuptiGetVersion", get_version(&mut version))?;
            if !KNOWN_VERSIONS.contains(&version) {
                return Err(format!("it has version {version}, and only those of CUDA 11.8 to 13 are known"));
            }
            Ok(Self {
                subscribe: library.function(c"cuptiSubscribe")?,
                enable_callback: library.function(c"cuptiEnableCallback")?,
                register: library.function(c"cuptiActivityRegisterCallbacks")?,
                enable: library.function(c"cuptiActivityEnable")?,
                flush: library.function(c"cuptiActivityFlushAll")?,
                next_record: library.function(c"cuptiActivityGetNextRecord")?,
                dropped: library.function(c"cuptiActivityGetNumDroppedRecords")?,
            })
        }
    }

    /// Has `on_call` called around the driver's functions that have these callback ids.
    pub fn watch_calls(self, ids: impl Iterator<Item = u32>, on_call: OnCall) -> Result<(), Refusal> {
        let mut subscriber = ptr::null_mut();
        // SAFETY: CUPTI writes one handle, and does not use the last argument.
        match unsafe { (self.subscribe)(&mut subscriber, on_call, ptr::null_mut()) } {
            MULTIPLE_SUBSCRIBERS => return Err(Refusal::Taken),
            result => check("cuptiSubscribe", result)?,
        }
        for id in ids {
            // SAFETY: the handle is CUPTI's own. It refuses the ids of functions that are newer than itself.
            unsafe { (self.enable_callback)(1, subscriber, DRIVER_API, id) };
        }
        Ok(())
    }

    /// Has a record of each kernel written to the buffers that `lend` gives and `take` gets back.
    pub fn record_kernels(self, lend: LendBuffer, take: TakeBuffer) -> Result<(), String> {
        check("cuptiActivityRegisterCallbacks", (self.register)(lend, take))?;
        check("cuptiActivityEnable", (self.enable)(CONCURRENT_KERNEL))
    }

    /// Has the buffers returned whose kernels have all ended.
    pub fn flush_ended(self) {
        (self.flush)(0);
    }

    /// Has every buffer returned. A kernel that has not ended has no times in its record.
    pub fn flush_all(self) -> Result<(), String> {
        check("cuptiActivityFlushAll", (self.flush)(1))
    }

    /// Calls `visit` for each kernel's record in a buffer.
    ///
    /// # Safety
    /// `buffer` and `used` must be as CUPTI returned them.
    pub unsafe fn for_each_kernel(self, buffer: *mut u8, used: usize, mut visit: impl FnMut(&KernelRecord)) {
        let mut record = ptr::null();
        // SAFETY: each record is aligned to 8 bytes and starts with its kind.
        unsafe {
            while used > 0 && (self.next_record)(buffer, used, &mut record) == 0 {
                if *record == CONCURRENT_KERNEL {
                    visit(&*record.cast());
                }
            }
        }
    }

    /// How many records CUPTI has dropped since this was last asked.
    pub fn take_dropped(self) -> u64 {
        let mut count = 0;
        // SAFETY: a null context means the global queue, which is the only one since CUDA 6.
        unsafe { (self.dropped)(ptr::null_mut(), 0, &mut count) };
        count as u64
    }
}

fn check(function: &str, result: c_int) -> Result<(), String> {
    let meaning = match result {
        0 => return Ok(()),
        2 | 27 | 33 | 41..=45 => ": it does not support this GPU",
        14 | 15 => ": it does not fit this driver",
        35 | 40 => ": this user may not profile",
        _ => "",
    };
    Err(format!("{function} gave error {result}{meaning}"))
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use super::*;

    #[test]
    fn the_fields_lie_where_the_headers_put_them() {
        assert_eq!(offset_of!(KernelRecord, start), 16);
        assert_eq!(offset_of!(KernelRecord, geometry), 52);
        assert_eq!(offset_of!(KernelRecord, correlation), 92);
        assert_eq!(offset_of!(KernelRecord, name), 104);
        assert_eq!((offset_of!(DriverCall, result), offset_of!(DriverCall, correlation)), (24, 64));
    }
}
