//! NVIDIA and AMD GPUs as devices.

mod driver;
mod kernel;
mod memory;
mod queue;
mod vendor;

use std::cell::{Cell, OnceCell};
use std::ffi::{CStr, c_int};
use std::ptr;
use std::rc::Rc;
use std::thread::{self, JoinHandle};

use crate::device::{Device, Kernel, Memory, PIECE};
use crate::error::{Error, Result};
use crate::launch::{Launch, Parameter};
use crate::library::call;
use driver::Driver;
pub use driver::Vendor;
use memory::Allocation;
use queue::Queue;

/// Both vendors' code for "no device".
const NO_DEVICE: i32 = 100;
/// What HIP says instead on a machine without its kernel driver.
const INVALID_DEVICE: i32 = 101;
/// How many work queues CUDA sets up. One stream needs one, and the usual eight make opening and closing slow.
const CONNECTIONS_VARIABLE: &str = "CUDA_DEVICE_MAX_CONNECTIONS";

struct Gpu {
    driver: Driver,
    device: c_int,
    /// Makes the context and the queue's room, while the caller compiles its first kernel.
    opening: Cell<Option<JoinHandle<Option<&'static mut [u8]>>>>,
    queue: OnceCell<Rc<Queue>>,
    name: Option<String>,
    properties: vendor::Properties,
    /// A buffer that is overwritten to empty the caches.
    flush_buffer: Option<Box<dyn Memory>>,
}

pub fn open(vendor: Vendor) -> Result<Box<dyn Device>> {
    if vendor == Vendor::Cuda && std::env::var_os(CONNECTIONS_VARIABLE).is_none() {
        // SAFETY: this happens once, before a driver or a kernel has started a thread that could read the environment.
        unsafe { std::env::set_var(CONNECTIONS_VARIABLE, "1") };
    }
    let driver = Driver::load(vendor)?;
    let (mut count, mut device, mut name) = (0, 0, [0_u8; 256]);
    // SAFETY: the pointers are to live variables, and the name's size is passed.
    unsafe {
        let mut code = (driver.init.function)(0);
        if code == 0 {
            code = (driver.device_count.function)(&mut count);
        }
        if count == 0 && matches!(code, 0 | NO_DEVICE | INVALID_DEVICE) {
            return Err(Error::Absent(format!("{} finds no device", driver.init.name)));
        }
        driver.check(driver.init.name, code).map_err(Error::Driver)?;
        call!(driver, device(&mut device, 0)).map_err(Error::Driver)?;
        call!(driver, device_name(name.as_mut_ptr().cast(), 255, device)).map_err(Error::Driver)?;
    }
    let properties = vendor::properties(&driver, device).map_err(Error::Driver)?;
    let name = CStr::from_bytes_until_nul(&name).ok().map(|name| name.to_string_lossy().into_owned());
    // An error shows again when the queue is made.
    let prepare = move || vendor::select(&driver, device).ok().and_then(|()| vendor::pinned(&driver, PIECE));
    let opening = thread::Builder::new().spawn(prepare).ok().into();
    Ok(Box::new(Gpu {
        driver,
        device,
        opening,
        queue: OnceCell::new(),
        name,
        properties,
        flush_buffer: None,
    }))
}

impl Gpu {
    /// Gives the pinned memory the first time, if there is any.
    fn wait_for_context(&self) -> Option<&'static mut [u8]> {
        self.opening.take()?.join().ok()?
    }

    fn queue(&self) -> Result<Rc<Queue>> {
        if let Some(queue) = self.queue.get() {
            return Ok(Rc::clone(queue));
        }
        let room = self.wait_for_context().unwrap_or_else(|| vec![0; PIECE].leak()).into();
        let (driver, mut stream) = (self.driver, ptr::null_mut());
        vendor::select(&driver, self.device).map_err(Error::Driver)?;
        // SAFETY: the pointer is to a live variable. Without flags the stream keeps order with the plain copies.
        unsafe { call!(driver, create_stream(&mut stream, 0)) }.map_err(Error::Driver)?;
        Ok(Rc::clone(self.queue.get_or_init(|| Rc::new(Queue { driver, stream, room }))))
    }
}

impl Drop for Gpu {
    /// The driver must not be at work while the process exits.
    fn drop(&mut self) {
        self.wait_for_context();
    }
}

impl Device for Gpu {
    fn name(&self) -> Option<String> {
        self.name.clone()
    }

    fn arch(&self) -> Option<String> {
        self.properties.arch.clone()
    }

    fn finish_opening(&self) -> Result<()> {
        self.queue().map(drop)
    }

    fn allocate(&self, size: usize) -> Result<Box<dyn Memory>> {
        Ok(Box::new(Allocation::new(self.queue()?, size)?))
    }

    fn load(&self, launch: &Launch, parameters: &[Parameter]) -> Result<Box<dyn Kernel>> {
        Ok(Box::new(kernel::Loaded::new(self.queue()?, launch, parameters)?))
    }

    fn flush_cache(&mut self) -> Result<()> {
        let size = self.properties.flush_size;
        let flush_buffer = self.flush_buffer.take().map_or_else(|| self.allocate(size), Ok)?;
        let address = self.flush_buffer.insert(flush_buffer).address();
        // SAFETY: the range is that of the allocation.
        unsafe { call!(self.driver, fill(address, 0, size, self.queue()?.stream)) }.map_err(Error::Crash)
    }
}
