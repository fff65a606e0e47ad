//! The one table of calls that CUDA's driver and HIP's runtime have in common.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::library::{Entry, Library};

/// A module, function, stream, event or context.
pub type Handle = *mut c_void;
pub type Callback = extern "C" fn(Handle, c_int, *mut c_void);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Vendor {
    Cuda,
    Hip,
}

macro_rules! table {
    ($($field:ident: $cuda:literal $hip:literal ($($argument:ty),*);)*) => {
        #[derive(Clone, Copy)]
        pub struct Driver {
            pub vendor: Vendor,
            pub library: Library,
            $(pub $field: Entry<unsafe extern "C" fn($($argument),*) -> c_int>,)*
        }

        impl Driver {
            fn resolve(vendor: Vendor, library: Library) -> Result<Self> {
                Ok(Self { vendor, library, $($field: {
                    let name = if vendor == Vendor::Cuda { $cuda } else { $hip };
                    // SAFETY: the signatures are those of cuda.h and hip_runtime_api.h.
                    Entry { name, function: unsafe { library.function(name) }.map_err(Error::Driver)? }
                },)* })
            }
        }
    };
}

table! {
    init: "cuInit" "hipInit" (c_uint);
    device_count: "cuDeviceGetCount" "hipGetDeviceCount" (*mut c_int);
    device: "cuDeviceGet" "hipDeviceGet" (*mut c_int, c_int);
    device_name: "cuDeviceGetName" "hipDeviceGetName" (*mut c_char, c_int, c_int);
    allocate: "cuMemAlloc_v2" "hipMalloc" (*mut u64, usize);
    free: "cuMemFree_v2" "hipFree" (u64);
    upload: "cuMemcpyHtoD_v2" "hipMemcpyHtoD" (u64, *const u8, usize);
    download: "cuMemcpyDtoH_v2" "hipMemcpyDtoH" (*mut u8, u64, usize);
    copy: "cuMemcpyDtoDAsync_v2" "hipMemcpyDtoDAsync" (u64, u64, usize, Handle);
    fill: "cuMemsetD8Async" "hipMemsetD8Async" (u64, u8, usize, Handle);
    load_module: "cuModuleLoadData" "hipModuleLoadData" (*mut Handle, *const u8);
    find_function: "cuModuleGetFunction" "hipModuleGetFunction" (*mut Handle, Handle, *const c_char);
    launch: "cuLaunchKernel" "hipModuleLaunchKernel"
        (Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, *mut *mut u64, *mut Handle);
    create_stream: "cuStreamCreate" "hipStreamCreateWithFlags" (*mut Handle, c_uint);
    add_callback: "cuStreamAddCallback" "hipStreamAddCallback" (Handle, Callback, *mut c_void, c_uint);
    synchronize: "cuStreamSynchronize" "hipStreamSynchronize" (Handle);
    create_event: "cuEventCreate" "hipEventCreateWithFlags" (*mut Handle, c_uint);
    record_event: "cuEventRecord" "hipEventRecord" (Handle, Handle);
    elapsed: "cuEventElapsedTime" "hipEventElapsedTime" (*mut f32, Handle, Handle);
}

impl Driver {
    pub fn load(vendor: Vendor) -> Result<Self> {
        let library = match vendor {
            Vendor::Cuda => Library::of_vendor("KERNEL_RUN_CUDA_LIBRARY", &["libcuda.so.1".into()]),
            Vendor::Hip => {
                let roots =
                    std::env::var_os("ROCM_PATH").map(PathBuf::from).into_iter().chain(["/opt/rocm".into()]);
                let mut folders: Vec<PathBuf> = roots.map(|root| root.join("lib")).collect();
                folders.insert(folders.len() - 1, PathBuf::new());
                let files = |folder: &Path| {
                    ["", ".7", ".6", ".5"].map(|end| folder.join(format!("libamdhip64.so{end}")))
                };
                let candidates: Vec<PathBuf> = folders.iter().flat_map(|folder| files(folder)).collect();
                Library::of_vendor("KERNEL_RUN_HIP_LIBRARY", &candidates)
            }
        };
        Self::resolve(vendor, library?)
    }

    pub fn check(&self, call: &str, code: c_int) -> std::result::Result<(), String> {
        if code == 0 {
            return Ok(());
        }
        Err(format!("{call}: {}", self.error_name(code).unwrap_or_else(|| format!("error {code}"))))
    }

    fn error_name(&self, code: c_int) -> Option<String> {
        let mut name = std::ptr::null();
        // SAFETY: the signatures are the headers'; both give null or a static C string.
        unsafe {
            if self.vendor == Vendor::Cuda {
                self.library
                    .function::<unsafe extern "C" fn(c_int, *mut *const c_char) -> c_int>("cuGetErrorName")
                    .ok()?(code, &mut name);
            } else {
                name = self
                    .library
                    .function::<unsafe extern "C" fn(c_int) -> *const c_char>("hipGetErrorName")
                    .ok()?(code);
            }
            (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().into_owned())
        }
    }
}
