//! The CPU as a device: a kernel is a function in a shared object.

mod call;
mod callbacks;
mod mapping;

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::device::{Device, Kernel, Memory};
use crate::error::Result;
use crate::launch::{Launch, Parameter};
use crate::library::Library;
use call::Call;
use mapping::Mapping;

/// Shorter calls are timed in batches. Reading the clock takes some 30 ns, which is a thousandth of this.
const SHORTEST_SAMPLE: Duration = Duration::from_micros(30);

/// Loads the shared object `image`, and says whether it defines `symbol`.
pub fn exports(image: &Path, symbol: &str) -> Result<bool> {
    // SAFETY: the address is not used.
    Ok(unsafe { Library::of_kernel(image)?.function::<unsafe extern "C" fn()>(symbol) }.is_ok())
}

#[derive(Default)]
pub struct Cpu {
    /// A buffer that is overwritten to empty the caches.
    flush_buffer: Vec<u8>,
}

impl Device for Cpu {
    fn name(&self) -> Option<String> {
        devices::cpu_name()
    }

    fn arch(&self) -> Option<String> {
        None
    }

    fn allocate(&self, size: usize) -> Result<Box<dyn Memory>> {
        Ok(Box::new(Mapping::new(size)?))
    }

    fn load(&self, launch: &Launch, parameters: &[Parameter]) -> Result<Box<dyn Kernel>> {
        Ok(Box::new(Function { call: Call::bind(launch, parameters)?, batch: 1 }))
    }

    fn flush_cache(&mut self) -> Result<()> {
        if self.flush_buffer.is_empty() {
            self.flush_buffer = vec![0; 2 * largest_cache().unwrap_or(64 << 20)];
        }
        // `fill` would not do, since its stores of this size bypass the cache.
        for byte in self.flush_buffer.iter_mut().step_by(64) {
            *byte = byte.wrapping_add(1);
        }
        std::hint::black_box(&self.flush_buffer);
        Ok(())
    }
}

fn largest_cache() -> Option<usize> {
    let size = |level: u32| {
        let text =
            fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/cache/index{level}/size")).ok()?;
        Some(text.trim().strip_suffix('K')?.parse::<usize>().ok()? << 10)
    };
    (0..8).filter_map(size).max()
}

struct Function {
    call: Call,
    /// How many calls make a sample.
    batch: u32,
}

impl Kernel for Function {
    fn run(&mut self) -> Result<()> {
        self.call.make()
    }

    fn time(&mut self, may_repeat: bool) -> Result<f64> {
        loop {
            let batch = if may_repeat { self.batch } else { 1 };
            let started = Instant::now();
            for _ in 0..batch {
                self.call.make()?;
            }
            let elapsed = started.elapsed();
            if elapsed >= SHORTEST_SAMPLE || !may_repeat {
                return Ok(elapsed.as_secs_f64() * 1e3 / f64::from(batch));
            }
            self.batch *= 2;
        }
    }
}
