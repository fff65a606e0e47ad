//! Our side of NVTX: each library in the program that uses it hands over its table of functions to be filled.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ptr;

use crate::{range, system};

const CALLBACKS_TABLE: u32 = 1;
const CORE_MODULE: c_int = 1;
const DOMAIN_MODULE: c_int = 5;
const DEFAULT_DOMAIN: usize = 0;

type Function = *const c_void;
/// A string of `wchar_t`.
type Wide = *const u32;

/// `NvtxExportTableCallbacks`.
#[repr(C)]
struct Callbacks {
    _size: usize,
    get_table: unsafe extern "C" fn(c_int, *mut *const *mut Function, *mut c_uint) -> c_int,
}

/// `nvtxEventAttributes_t`.
#[repr(C)]
struct Attributes {
    _version_to_payload: [u64; 4],
    message_type: i32,
    message: *const c_void,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn InitializeInjectionNvtx2(
    export: unsafe extern "C" fn(u32) -> *const Callbacks,
) -> c_int {
    // Each function with its place in `NvtxCallbackIdCore` or `NvtxCallbackIdCore2`.
    let core = [
        (4, start::<*const Attributes> as Function),
        (5, start::<*const c_char> as Function),
        (6, start::<Wide> as Function),
        (7, end as Function),
        (8, push::<*const Attributes> as Function),
        (9, push::<*const c_char> as Function),
        (10, push::<Wide> as Function),
        (11, pop as Function),
    ];
    let domains = [
        (2, start_in_domain as Function),
        (3, end_in_domain as Function),
        (4, push_in_domain as Function),
        (5, pop_in_domain as Function),
        (10, register::<*const c_char> as Function),
        (11, register::<Wide> as Function),
        (12, create_domain::<*const c_char> as Function),
        (13, create_domain::<Wide> as Function),
    ];
    // SAFETY: NVTX gives tables of `size` pointers, each null or the place of a function of the type above.
    unsafe {
        let Some(callbacks) = export(CALLBACKS_TABLE).as_ref() else { return 0 };
        for (module, functions) in [(CORE_MODULE, core), (DOMAIN_MODULE, domains)] {
            let (mut table, mut size) = (ptr::null(), 0);
            if (callbacks.get_table)(module, &mut table, &mut size) == 0 {
                continue;
            }
            for (index, function) in functions {
                if index < size as usize && !(*table.add(index)).is_null() {
                    **table.add(index) = function;
                }
            }
        }
    }
    1
}

/// One of the ways in which NVTX passes text.
trait Text: Copy {
    /// # Safety
    /// It must be null, or valid as NVTX specifies.
    unsafe fn read(self) -> String;
}

/// One of the ways in which NVTX passes the name of a range.
trait Name: Copy {
    /// # Safety
    /// It must be null, or valid as NVTX specifies.
    unsafe fn is_wanted(self) -> bool;
}

impl Text for *const c_char {
    unsafe fn read(self) -> String {
        // SAFETY: the caller vouches for it.
        unsafe { system::text(self) }.to_string_lossy().into_owned()
    }
}

impl Text for Wide {
    unsafe fn read(mut self) -> String {
        let mut text = String::new();
        // SAFETY: the caller vouches that a zero ends it.
        unsafe {
            while !self.is_null() && *self != 0 {
                text.push(char::from_u32(*self).unwrap_or(char::REPLACEMENT_CHARACTER));
                self = self.add(1);
            }
        }
        text
    }
}

impl<T: Text> Name for T {
    unsafe fn is_wanted(self) -> bool {
        // SAFETY: the caller vouches for it.
        range::wanted() == Some(&unsafe { self.read() })
    }
}

impl Name for *const Attributes {
    unsafe fn is_wanted(self) -> bool {
        // SAFETY: the caller vouches for the attributes, whose type says what the message is.
        unsafe {
            let Some(attributes) = self.as_ref() else { return false };
            match attributes.message_type {
                1 => attributes.message.cast::<c_char>().is_wanted(),
                2 => attributes.message.cast::<u32>().is_wanted(),
                3 => range::is_wanted_handle(attributes.message.addr() as u64),
                _ => false,
            }
        }
    }
}

unsafe extern "C" fn start<N: Name>(name: N) -> u64 {
    // SAFETY: the program passes a valid name.
    range::start(unsafe { name.is_wanted() })
}

extern "C" fn end(id: u64) {
    range::end(id);
}

unsafe extern "C" fn push<N: Name>(name: N) -> c_int {
    // SAFETY: the program passes a valid name.
    range::push(DEFAULT_DOMAIN, unsafe { name.is_wanted() })
}

extern "C" fn pop() -> c_int {
    range::pop(DEFAULT_DOMAIN)
}

unsafe extern "C" fn start_in_domain(_domain: usize, name: *const Attributes) -> u64 {
    // SAFETY: the program passes valid attributes.
    range::start(unsafe { name.is_wanted() })
}

extern "C" fn end_in_domain(_domain: usize, id: u64) {
    range::end(id);
}

unsafe extern "C" fn push_in_domain(domain: usize, name: *const Attributes) -> c_int {
    // SAFETY: the program passes valid attributes.
    range::push(domain, unsafe { name.is_wanted() })
}

extern "C" fn pop_in_domain(domain: usize) -> c_int {
    range::pop(domain)
}

unsafe extern "C" fn register<N: Name>(_domain: usize, name: N) -> u64 {
    // SAFETY: the program passes a valid name.
    range::new_handle(unsafe { name.is_wanted() })
}

/// A domain's handle is a hash of its name, since all who create a domain of one name must share its stack.
unsafe extern "C" fn create_domain<T: Text>(name: T) -> usize {
    let mut hasher = DefaultHasher::new();
    // SAFETY: the program passes a valid name.
    unsafe { name.read() }.hash(&mut hasher);
    hasher.finish() as usize | 1
}
