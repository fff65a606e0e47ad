//! The few things that CUDA and HIP do differently.

use std::ffi::{c_int, c_uint};
use std::ptr;

use super::driver::{Driver, Handle, Vendor};
use crate::launch::Parameter;

/// Calls a function that is not in the drivers' common table, in an `unsafe` block. `$name` is a literal or a variable.
macro_rules! call_own {
    ($driver:expr, $name:tt($($value:expr => $type:ty),*)) => {
        $driver.library.function::<unsafe extern "C" fn($($type),*) -> c_int>($name)
            .and_then(|function| $driver.check($name, function($($value),*)))
    };
}

/// What is asked of a device. It needs no context.
pub struct Properties {
    pub arch: Option<String>,
    /// How many bytes push everything out of its caches.
    pub flush_size: usize,
}

/// Makes `device` the one that this thread's calls go to. The first time takes long, since it makes the context.
pub fn select(driver: &Driver, device: c_int) -> Result<(), String> {
    let mut context = ptr::null_mut();
    // SAFETY: the signatures are those of the vendors' headers, and the pointer is to a live variable.
    unsafe {
        if driver.vendor == Vendor::Hip {
            return call_own!(driver, "hipSetDevice"(device => c_int));
        }
        call_own!(driver, "cuDevicePrimaryCtxRetain"(&mut context => *mut Handle, device => c_int))?;
        call_own!(driver, "cuCtxSetCurrent"(context => Handle))
    }
}

/// Pinned memory of the host, which a device copies to and from four times as fast. It is never freed.
pub fn pinned(driver: &Driver, size: usize) -> Option<&'static mut [u8]> {
    let name = if driver.vendor == Vendor::Cuda { "cuMemHostAlloc" } else { "hipHostMalloc" };
    let mut start: *mut u8 = ptr::null_mut();
    // SAFETY: the signature is that of both headers. On success the range is ours, and it is filled before it is used.
    unsafe {
        call_own!(driver, name(&mut start => *mut *mut u8, size => usize, 0 => c_uint)).ok()?;
        start.write_bytes(0, size);
        Some(std::slice::from_raw_parts_mut(start, size))
    }
}

pub fn properties(driver: &Driver, device: c_int) -> Result<Properties, String> {
    if driver.vendor == Vendor::Cuda {
        cuda_properties(driver, device)
    } else {
        hip_properties(driver, device)
    }
}

fn cuda_properties(driver: &Driver, device: c_int) -> Result<Properties, String> {
    const L2_SIZE: c_int = 38;
    const MAJOR: c_int = 75;
    const MINOR: c_int = 76;
    // SAFETY: the signature is that of cuda.h, and the pointer is to a live variable.
    unsafe {
        let attribute = |which: c_int| {
            let mut value = 0;
            call_own!(driver, "cuDeviceGetAttribute"(&mut value => *mut c_int, which => c_int, device => c_int)).map(|()| value)
        };
        let arch = Some(format!("sm_{}{}", attribute(MAJOR)?, attribute(MINOR)?));
        Ok(Properties { arch, flush_size: 2 * attribute(L2_SIZE)?.max(1) as usize })
    }
}

fn hip_properties(driver: &Driver, device: c_int) -> Result<Properties, String> {
    // hipDeviceProp_t has another layout in each major release. In all, it is under 2 KiB and starts with
    // 256 bytes of name, and the architecture is the only other text.
    let mut properties = [0_u64; 1024];
    // SAFETY: the signatures are those of hip_runtime_api.h, and the buffer is larger than the structure.
    unsafe {
        call_own!(driver, "hipGetDevicePropertiesR0600"(properties.as_mut_ptr() => *mut u64, device => c_int))
            .or_else(|_| call_own!(driver, "hipGetDeviceProperties"(properties.as_mut_ptr() => *mut u64, device => c_int)))?;
    }
    let bytes: Vec<u8> = properties.iter().flat_map(|word| word.to_ne_bytes()).skip(256).collect();
    let start = bytes.windows(4).rposition(|four| four.starts_with(b"gfx") && four[3].is_ascii_digit());
    let arch = start.map(|start| {
        bytes[start..].iter().take_while(|&&byte| byte != 0).map(|&byte| char::from(byte)).collect()
    });
    // HIP does not report the last level, which on the MI300 has 256 MiB.
    Ok(Properties { arch, flush_size: 512 << 20 })
}

/// Readies `function` for a launch, and checks the arguments against it where the driver can tell.
pub fn prepare(
    driver: &Driver,
    function: Handle,
    shared: u32,
    parameters: &[Parameter],
) -> Result<(), String> {
    const MAX_DYNAMIC_SHARED: c_int = 8;
    if driver.vendor != Vendor::Cuda {
        return Ok(());
    }
    // SAFETY: the signatures are those of cuda.h, and the pointers are to live variables.
    unsafe {
        if shared > 0 {
            let size = c_int::try_from(shared).unwrap_or(c_int::MAX);
            call_own!(driver, "cuFuncSetAttribute"(function => Handle, MAX_DYNAMIC_SHARED => c_int, size => c_int))
                .map_err(|cause| format!("{shared} bytes of shared memory: {cause}"))?;
        }
        let size_of = |index: usize| {
            let (mut offset, mut size) = (0, 0);
            call_own!(driver, "cuFuncGetParamInfo"(function => Handle, index => usize, &mut offset => *mut usize, &mut size => *mut usize))
                .ok()
                .map(|()| size)
        };
        // Drivers before 12.4 tell of no parameter.
        let sizes: Vec<usize> = (0..4096).map_while(size_of).collect();
        let given: Vec<usize> = parameters.iter().map(|parameter| parameter.size).collect();
        if !sizes.is_empty() && sizes != given {
            return Err(format!("the kernel takes arguments of {sizes:?} bytes, and is given {given:?}"));
        }
    }
    Ok(())
}
