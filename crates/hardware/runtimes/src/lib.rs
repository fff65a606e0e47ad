//! Loads, launches and times kernels. Vendors' libraries are loaded when used, so nothing here needs them
//! to build.
//!
//! A kernel is foreign code that may do anything to its process. Use this crate in a process that is
//! there for that one kernel.
#![allow(unsafe_code, reason = "this crate is the edge to kernels and drivers")]

mod ascend;
mod cpu;
mod device;
mod error;
mod gpu;
mod launch;
mod library;

use devices::Kind;

pub use cpu::exports;
pub use device::{Device, Kernel, Memory};
pub use error::{Error, Result};
pub use launch::{Class, Convention, Launch, Parameter, Tiles, layout};

/// Opens the first device of `kind` that the inherited masks show.
pub fn open(kind: Kind) -> Result<Box<dyn Device>> {
    match kind {
        Kind::Cpu => Ok(Box::new(cpu::Cpu::default())),
        Kind::Cuda => gpu::open(gpu::Vendor::Cuda),
        Kind::Rocm => gpu::open(gpu::Vendor::Hip),
        Kind::Ascend => ascend::open(),
    }
}
