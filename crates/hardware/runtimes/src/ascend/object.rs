//! A static Ascend kernel that is device code alone, `K.o`. CANN's libruntime.so registers and launches it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{c_char, c_int, c_void};
use std::path::PathBuf;
use std::ptr;

use super::driver::{Driver, Handle};
use crate::error::{Error, Result};
use crate::launch::Launch;
use crate::library::Library;

/// `RT_DEV_BINARY_MAGIC_ELF_AIVEC`: an ELF file for the vector cores.
const VECTOR_CORE_MAGIC: u32 = 0x4141_5246;

/// `rtDevBinary_t`.
#[repr(C)]
struct Binary {
    magic: u32,
    version: u32,
    data: *const u8,
    length: u64,
}

type RegisterBinary = unsafe extern "C" fn(*const Binary, *mut Handle) -> c_int;
type RegisterFunction =
    unsafe extern "C" fn(Handle, *const c_void, *const c_char, *const c_char, u32) -> c_int;
type Enqueue = unsafe extern "C" fn(*const c_void, u32, *mut u64, u32, Handle, Handle) -> c_int;

thread_local! {
    /// The kernels by file and name. A kernel is loaded anew for each set of inputs, but registered only once.
    static REGISTERED: RefCell<HashMap<(PathBuf, String), Object>> = RefCell::default();
}

#[derive(Clone, Copy)]
pub struct Object {
    /// The runtime knows a kernel by any address that no other has.
    stub: *const c_void,
    enqueue: Enqueue,
}

impl Object {
    pub fn of(driver: &Driver, launch: &Launch) -> Result<Self> {
        REGISTERED.with_borrow_mut(|registered| {
            let key = (launch.image.clone(), launch.symbol.clone());
            if let Some(&object) = registered.get(&key) {
                return Ok(object);
            }
            let object = Self::register(driver, launch)?;
            registered.insert(key, object);
            Ok(object)
        })
    }

    fn register(driver: &Driver, launch: &Launch) -> Result<Self> {
        let (code, name) = launch.read()?;
        // The runtime may read the code and the name again, and kernels are never unloaded.
        let (code, name) = (code.leak(), name.into_raw());
        let binary =
            Binary { magic: VECTOR_CORE_MAGIC, version: 0, data: code.as_ptr(), length: code.len() as u64 };
        let (stub, mut handle) = (name.cast_const().cast(), ptr::null_mut());
        // AscendCL has already loaded this library.
        let runtime = Library::open("libruntime.so".as_ref()).map_err(Error::Driver)?;
        // SAFETY: the signatures are those of CANN's runtime/kernel.h, and the pointers are to live or leaked data.
        unsafe {
            let register_binary: RegisterBinary =
                runtime.function("rtDevBinaryRegister").map_err(Error::Driver)?;
            let register_function: RegisterFunction =
                runtime.function("rtFunctionRegister").map_err(Error::Driver)?;
            driver
                .check("rtDevBinaryRegister", register_binary(&binary, &mut handle))
                .map_err(|cause| launch.bad_image(cause))?;
            driver
                .check("rtFunctionRegister", register_function(handle, stub, name, name, 0))
                .map_err(|cause| launch.no_kernel(cause))?;
            Ok(Self { stub, enqueue: runtime.function("rtKernelLaunch").map_err(Error::Driver)? })
        }
    }

    pub fn enqueue(&self, driver: &Driver, blocks: u32, words: &mut [u64], stream: Handle) -> Result<()> {
        let size = size_of_val(words) as u32;
        // SAFETY: the stub is registered, and the runtime copies the arguments during the call.
        let code =
            unsafe { (self.enqueue)(self.stub, blocks, words.as_mut_ptr(), size, ptr::null_mut(), stream) };
        driver.check("rtKernelLaunch", code).map_err(Error::Launch)
    }
}
