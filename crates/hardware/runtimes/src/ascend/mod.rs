//! Huawei's Ascend NPUs as devices.

mod driver;
mod kernel;
mod memory;
mod object;

use std::ptr;
use std::rc::Rc;

use crate::device::{Device, Kernel, Memory};
use crate::error::{Error, Result};
use crate::launch::{Launch, Parameter};
use crate::library::call;
use driver::{Driver, Queue};
use kernel::Loaded;
use memory::Allocation;

/// Over twice the 910B's L2 cache, of 192 MiB.
const FLUSH_SIZE: usize = 512 << 20;

struct Npu {
    queue: Rc<Queue>,
    /// A buffer that is overwritten to empty the caches.
    flush_buffer: Option<Allocation>,
}

pub fn open() -> Result<Box<dyn Device>> {
    let driver = Driver::load()?;
    let named = std::env::var("DEVICE_ID").ok().filter(|text| !text.is_empty()).unwrap_or("0".into());
    let (mut count, mut stream) = (0, ptr::null_mut());
    // SAFETY: the pointers are to live variables, and null asks for the default configuration.
    unsafe {
        call!(driver, init(ptr::null())).map_err(Error::Driver)?;
        call!(driver, device_count(&mut count)).map_err(Error::Driver)?;
        if count == 0 {
            return Err(Error::Absent(format!("{} finds no device", driver.device_count.name)));
        }
        let device = named.trim().parse::<u16>().ok().filter(|&device| u32::from(device) < count);
        let device = device
            .ok_or_else(|| Error::Driver(format!("DEVICE_ID={named}: expected a number below {count}")))?;
        call!(driver, select(device.into())).map_err(Error::Driver)?;
        call!(driver, create_stream(&mut stream)).map_err(Error::Driver)?;
    }
    Ok(Box::new(Npu { queue: Rc::new(Queue { driver, stream }), flush_buffer: None }))
}

impl Device for Npu {
    fn name(&self) -> Option<String> {
        self.queue.driver.chip()
    }

    fn arch(&self) -> Option<String> {
        self.name()
    }

    fn allocate(&self, size: usize) -> Result<Box<dyn Memory>> {
        Ok(Box::new(Allocation::new(&self.queue, size)?))
    }

    fn load(&self, launch: &Launch, parameters: &[Parameter]) -> Result<Box<dyn Kernel>> {
        Ok(Box::new(Loaded::new(&self.queue, launch, parameters)?))
    }

    fn flush_cache(&mut self) -> Result<()> {
        let flush_buffer =
            self.flush_buffer.take().map_or_else(|| Allocation::new(&self.queue, FLUSH_SIZE), Ok)?;
        let address = self.flush_buffer.insert(flush_buffer).address;
        // SAFETY: the range is that of the allocation.
        unsafe { call!(self.queue.driver, fill(address, FLUSH_SIZE, 0, FLUSH_SIZE)) }.map_err(Error::Crash)
    }
}
