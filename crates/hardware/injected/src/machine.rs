//! What the process runs on: its GPUs, its driver and its CUDA libraries.

use std::ffi::{CStr, c_int};
use std::path::PathBuf;
use std::sync::OnceLock;

use crate::report::Device;
use crate::system::{self, Library};

const MULTIPROCESSOR_COUNT: c_int = 16;
/// The driver, and the libraries that choose or compile kernels.
const LIBRARIES: [&str; 11] = [
    "cuda", "cudart", "cublas", "cudnn", "cufft", "curand", "cusolver", "cusparse", "cutensor", "nccl",
    "nvrtc",
];

/// The GPUs in the order of their numbers. There are none until the driver has started.
pub fn devices() -> &'static [Device] {
    static DEVICES: OnceLock<Vec<Device>> = OnceLock::new();
    if DEVICES.get().is_none()
        && let Some(devices) = ask_for_devices()
    {
        DEVICES.get_or_init(|| devices);
    }
    DEVICES.get().map_or(&[], Vec::as_slice)
}

fn ask_for_devices() -> Option<Vec<Device>> {
    let driver = Library::loaded("libcuda.so.1")?;
    let mut devices = Vec::new();
    // SAFETY: those are the functions' types. None of them needs a context, or disturbs a capture.
    unsafe {
        let get_uuid: unsafe extern "C" fn(*mut u128, c_int) -> c_int =
            driver.function(c"cuDeviceGetUuid_v2").ok()?;
        let get_attribute: unsafe extern "C" fn(*mut u32, c_int, c_int) -> c_int =
            driver.function(c"cuDeviceGetAttribute").ok()?;
        for number in 0..device_count()? {
            let mut device = Device::default();
            if get_uuid(&mut device.uuid, number) != 0
                || get_attribute(&mut device.multiprocessors, MULTIPROCESSOR_COUNT, number) != 0
            {
                return None;
            }
            devices.push(device);
        }
    }
    Some(devices)
}

/// How many GPUs the process can use, once the driver has started.
pub fn device_count() -> Option<c_int> {
    ask_driver(c"cuDeviceGetCount")
}

/// The newest major version of CUDA that the driver supports. It may be asked before the driver has started.
pub fn driver_major_version() -> Option<c_int> {
    Some(ask_driver(c"cuDriverGetVersion")? / 1000)
}

fn ask_driver(function: &CStr) -> Option<c_int> {
    let driver = Library::loaded("libcuda.so.1")?;
    let mut answer = 0;
    // SAFETY: that is the type of both functions above.
    let result = unsafe {
        let get: unsafe extern "C" fn(*mut c_int) -> c_int = driver.function(function).ok()?;
        get(&mut answer)
    };
    (result == 0).then_some(answer)
}

/// The name and the file of each of the [`LIBRARIES`] that is loaded. They are not asked for their versions, since
/// that makes some of them load more, and they may already have been shut down.
pub fn libraries() -> Vec<(String, PathBuf)> {
    let mut found = Vec::new();
    system::for_each_object(|object| {
        let file = object.path().file_name().unwrap_or_default().to_string_lossy();
        if let Some((name, _)) = file.strip_prefix("lib").and_then(|rest| rest.split_once(".so"))
            && LIBRARIES.contains(&name)
        {
            found.push((name.to_owned(), object.path().to_owned()));
        }
    });
    // A link such as libcuda.so.1 leads to the file that has the whole version in its name.
    found.into_iter().filter_map(|(name, path)| Some((name, path.canonicalize().ok()?))).collect()
}
