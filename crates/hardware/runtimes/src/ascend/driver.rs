//! The calls of AscendCL, the runtime library of the CANN toolkit.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::library::{Entry, Library};

/// A stream or an event.
pub type Handle = *mut c_void;

/// The runtime, and the one stream in which kernels run.
pub struct Queue {
    pub driver: Driver,
    pub stream: Handle,
}

/// The direction of a copy, as `aclrtMemcpyKind`.
#[repr(C)]
pub enum Direction {
    ToDevice = 1,
    ToHost = 2,
    WithinDevice = 3,
}

macro_rules! table {
    ($($field:ident: $name:literal ($($argument:ty),*);)*) => {
        pub struct Driver {
            library: Library,
            $(pub $field: Entry<unsafe extern "C" fn($($argument),*) -> c_int>,)*
        }

        impl Driver {
            fn resolve(library: Library) -> Result<Self> {
                Ok(Self { library, $($field: Entry {
                    name: $name,
                    // SAFETY: the signatures are those of acl.h and acl_rt.h.
                    function: unsafe { library.function($name) }.map_err(Error::Driver)?,
                },)* })
            }
        }
    };
}

table! {
    init: "aclInit" (*const c_char);
    device_count: "aclrtGetDeviceCount" (*mut u32);
    select: "aclrtSetDevice" (i32);
    allocate: "aclrtMalloc" (*mut u64, usize, c_int);
    free: "aclrtFree" (u64);
    copy: "aclrtMemcpy" (u64, usize, u64, usize, Direction);
    fill: "aclrtMemset" (u64, usize, i32, usize);
    create_stream: "aclrtCreateStream" (*mut Handle);
    synchronize: "aclrtSynchronizeStream" (Handle);
    create_event: "aclrtCreateEvent" (*mut Handle);
    record_event: "aclrtRecordEvent" (Handle, Handle);
    elapsed: "aclrtEventElapsedTime" (*mut f32, Handle, Handle);
}

impl Driver {
    pub fn load() -> Result<Self> {
        let toolkits = std::env::var_os("ASCEND_HOME_PATH").map(PathBuf::from).into_iter();
        let toolkits = toolkits.chain(["/usr/local/Ascend/ascend-toolkit/latest".into()]);
        let folders = [PathBuf::new()].into_iter().chain(toolkits.map(|toolkit| toolkit.join("lib64")));
        let candidates: Vec<PathBuf> = folders.map(|folder| folder.join("libascendcl.so")).collect();
        Self::resolve(Library::of_vendor("KERNEL_RUN_ASCEND_LIBRARY", &candidates)?)
    }

    pub fn check(&self, call: &str, code: c_int) -> std::result::Result<(), String> {
        if code == 0 {
            return Ok(());
        }
        let detail =
            self.text("aclGetRecentErrMsg").and_then(|text| Some(format!(": {}", text.lines().next()?)));
        Err(format!("{call}: error {code}{}", detail.unwrap_or_default()))
    }

    /// The chip's name, such as `Ascend910B2`.
    pub fn chip(&self) -> Option<String> {
        self.text("aclrtGetSocName")
    }

    fn text(&self, function: &str) -> Option<String> {
        // SAFETY: both functions that are asked for take nothing, and give null or a C string.
        unsafe {
            let text = self.library.function::<unsafe extern "C" fn() -> *const c_char>(function).ok()?();
            (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy().into_owned())
        }
    }
}
