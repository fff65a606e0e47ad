//! The part of CUPTI's interface that is used, as its headers declare it from CUDA 11.8 to 13.5.

use std::ffi::{c_char, c_int, c_void};
use std::ops::Range;
use std::path::Path;
use std::ptr;

use crate::records::{self, Record};
use crate::system::{self, Library};

/// The values of `cuptiGetVersion` whose records are known to be as `records` has them: CUDA 11.8 to 13.
const KNOWN_VERSIONS: Range<u32> = 18..140_000;
/// The domain of the callbacks around the driver's functions.
pub const DRIVER_API: u32 = 1;
/// The driver has under 900 functions in CUDA 13.5, and gains about 50 a year.
const CALLBACK_IDS: Range<u32> = 0..4096;
const RESOURCES: u32 = 3;
const MODULE_LOADED: u32 = 6;
const ZEROED_BUFFERS: u32 = 5;
const MULTIPLE_SUBSCRIBERS: c_int = 39;

/// `CUpti_ResourceData`, as it is when a module has been loaded.
#[repr(C)]
pub struct ModuleLoad {
    _context_and_stream: [*const c_void; 2],
    pub module: *const Module,
}

/// `CUpti_ModuleResourceData`. The cubin is valid only during the callback.
#[repr(C)]
pub struct Module {
    _id: u32,
    pub size: usize,
    pub cubin: *const u8,
}

/// `CUpti_CallbackData`: a call of the driver, as it begins or ends.
#[repr(C)]
pub struct DriverCall {
    /// 0 as the call begins and 1 as it ends.
    pub site: u32,
    _function: *const c_char,
    pub parameters: *const c_void,
    /// The call's result, once it has ended.
    pub result: *const c_int,
    _symbol: *const c_char,
    _context: *const c_void,
    _context_id: u32,
    _correlation_data: *const u64,
    /// The number that the records of this call's kernels will carry.
    pub correlation: u32,
}

pub type OnCall = unsafe extern "C" fn(*mut c_void, u32, u32, *const c_void);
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
    callback_name: unsafe extern "C" fn(u32, u32, *mut *const c_char) -> c_int,
    set_attribute: unsafe extern "C" fn(u32, *mut usize, *mut u8) -> c_int,
    timestamp: unsafe extern "C" fn(*mut u64) -> c_int,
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
                callback_name: library.function(c"cuptiGetCallbackName")?,
                set_attribute: library.function(c"cuptiActivitySetAttribute")?,
                timestamp: library.function(c"cuptiGetTimestamp")?,
                register: library.function(c"cuptiActivityRegisterCallbacks")?,
                enable: library.function(c"cuptiActivityEnable")?,
                flush: library.function(c"cuptiActivityFlushAll")?,
                next_record: library.function(c"cuptiActivityGetNextRecord")?,
                dropped: library.function(c"cuptiActivityGetNumDroppedRecords")?,
            })
        }
    }

    /// The name of each of the driver's functions, at the place of its callback id. An unused id has an empty name.
    pub fn function_names(self) -> impl Iterator<Item = &'static str> {
        CALLBACK_IDS.map(move |id| {
            let mut name = ptr::null();
            // SAFETY: CUPTI writes the address of a constant string, or refuses the id.
            unsafe {
                (self.callback_name)(DRIVER_API, id, &mut name);
                system::text(name).to_str().unwrap_or_default()
            }
        })
    }

    /// Has `on_call` called for each module that is loaded, and around the driver's functions with these ids.
    pub fn watch_calls(self, ids: impl Iterator<Item = u32>, on_call: OnCall) -> Result<(), Refusal> {
        let mut subscriber = ptr::null_mut();
        // SAFETY: CUPTI writes one handle, and does not use the last argument.
        match unsafe { (self.subscribe)(&mut subscriber, on_call, ptr::null_mut()) } {
            MULTIPLE_SUBSCRIBERS => return Err(Refusal::Taken),
            result => check("cuptiSubscribe", result)?,
        }
        for (domain, id) in ids.map(|id| (DRIVER_API, id)).chain([(RESOURCES, MODULE_LOADED)]) {
            // SAFETY: the handle is CUPTI's own.
            check("cuptiEnableCallback", unsafe { (self.enable_callback)(1, subscriber, domain, id) })?;
        }
        Ok(())
    }

    /// Has records written to the buffers that `lend` gives and `take` gets back. They must be given as zeros,
    /// which spares the program's thread from clearing them.
    pub fn record(self, lend: LendBuffer, take: TakeBuffer) -> Result<(), String> {
        // SAFETY: the attribute's value is one byte. If it is refused, CUPTI clears the buffers again.
        unsafe { (self.set_attribute)(ZEROED_BUFFERS, &mut 1, &mut 1) };
        check("cuptiActivityRegisterCallbacks", (self.register)(lend, take))?;
        for kind in records::KINDS {
            check("cuptiActivityEnable", (self.enable)(kind))?;
        }
        Ok(())
    }

    /// Has each call of the driver recorded from now on.
    pub fn record_driver_calls(self) {
        (self.enable)(records::DRIVER_CALL);
    }

    /// The time in nanoseconds, by the clock of the records.
    pub fn now(self) -> u64 {
        let mut time = 0;
        // SAFETY: CUPTI writes one number.
        unsafe { (self.timestamp)(&mut time) };
        time
    }

    /// Has the buffers returned whose kernels have all ended.
    pub fn flush_ended(self) {
        (self.flush)(0);
    }

    /// Has every buffer returned. A kernel that has not ended has no times in its record.
    pub fn flush_all(self) -> Result<(), String> {
        check("cuptiActivityFlushAll", (self.flush)(1))
    }

    /// Calls `visit` for each record in a buffer whose kind is read.
    ///
    /// # Safety
    /// `buffer` and `used` must be as CUPTI returned them.
    pub unsafe fn for_each_record(self, buffer: *mut u8, used: usize, mut visit: impl FnMut(Record<'_>)) {
        let mut record = ptr::null();
        // SAFETY: the caller vouches for the buffer, in which CUPTI finds the records.
        unsafe {
            while used > 0 && (self.next_record)(buffer, used, &mut record) == 0 {
                if let Some(record) = Record::at(record) {
                    visit(record);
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
        assert_eq!((offset_of!(ModuleLoad, module), offset_of!(Module, cubin)), (16, 16));
        assert_eq!((offset_of!(DriverCall, result), offset_of!(DriverCall, correlation)), (24, 64));
    }
}
