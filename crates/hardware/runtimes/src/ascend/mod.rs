//! Huawei's Ascend NPUs as devices.

mod driver;
mod kernel;

use std::ptr;
use std::rc::Rc;

use crate::library::call;
use crate::{Device, Error, Kernel, Launch, Memory, Parameter, Result};
use driver::{Direction, Driver, Handle};

/// Over twice the 910B's L2 cache, of 192 MiB.
const FLUSH_SIZE: usize = 512 << 20;
/// `ACL_MEM_MALLOC_HUGE_FIRST`.
const HUGE_PAGES_FIRST: i32 = 0;

/// The runtime, and the one stream in which kernels run.
struct Queue {
    driver: Driver,
    stream: Handle,
}

struct Npu {
    queue: Rc<Queue>,
    /// Written over to empty the caches.
    ballast: Option<Allocation>,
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
    Ok(Box::new(Npu { queue: Rc::new(Queue { driver, stream }), ballast: None }))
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
        Ok(Box::new(kernel::Loaded::new(&self.queue, launch, parameters)?))
    }

    fn flush_cache(&mut self) -> Result<()> {
        let ballast = self.ballast.take().map_or_else(|| Allocation::new(&self.queue, FLUSH_SIZE), Ok)?;
        let address = self.ballast.insert(ballast).address;
        // SAFETY: the range is that of the allocation.
        unsafe { call!(self.queue.driver, fill(address, FLUSH_SIZE, 0, FLUSH_SIZE)) }.map_err(Error::Crash)
    }
}

struct Allocation {
    queue: Rc<Queue>,
    address: u64,
}

impl Allocation {
    fn new(queue: &Rc<Queue>, size: usize) -> Result<Self> {
        let mut address = 0;
        // SAFETY: the pointer is to a live variable.
        unsafe { call!(queue.driver, allocate(&mut address, size, HUGE_PAGES_FIRST)) }
            .map_err(|cause| Error::Launch(format!("cannot allocate {size} bytes: {cause}")))?;
        Ok(Self { queue: Rc::clone(queue), address })
    }

    /// Waits for the copy. Every launch is waited for too, so none can overtake it.
    fn transfer(&self, to: u64, from: u64, size: usize, direction: Direction) -> Result<()> {
        // SAFETY: a range on the host is the caller's slice; the runtime checks the device's.
        unsafe { call!(self.queue.driver, copy(to, size, from, size, direction)) }.map_err(Error::Crash)
    }
}

impl Memory for Allocation {
    fn address(&self) -> u64 {
        self.address
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) -> Result<()> {
        let from = bytes.as_ptr().expose_provenance() as u64;
        self.transfer(self.address + offset as u64, from, bytes.len(), Direction::ToDevice)
    }

    fn read(&self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let to = bytes.as_mut_ptr().expose_provenance() as u64;
        self.transfer(to, self.address + offset as u64, bytes.len(), Direction::ToHost)
    }

    fn copy(&mut self, from: usize, to: usize, size: usize) -> Result<()> {
        self.transfer(self.address + to as u64, self.address + from as u64, size, Direction::WithinDevice)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: the address came from `allocate` and is freed once.
        let _ = unsafe { call!(self.queue.driver, free(self.address)) };
    }
}
