//! Loads, launches and times kernels. Vendors' libraries are loaded when used, so nothing here needs them
//! to build.
//!
//! A kernel is foreign code that may do anything to its process. Use this crate in a process that is
//! there for that one kernel.
#![allow(unsafe_code, reason = "this crate is the edge to kernels and drivers")]

mod ascend;
mod cpu;
mod gpu;
mod library;

use std::fmt;
use std::path::PathBuf;

use devices::Kind;

pub use cpu::exports;

/// What went wrong, in a line.
#[derive(Debug)]
pub enum Error {
    /// This machine has no such driver or device.
    Absent(String),
    /// The driver does not work.
    Driver(String),
    /// The kernel's file was refused.
    Image(String),
    /// The kernel could not be started as asked.
    Launch(String),
    /// The kernel failed while it ran.
    Crash(String),
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Absent(text)
        | Self::Driver(text)
        | Self::Image(text)
        | Self::Launch(text)
        | Self::Crash(text)) = self;
        out.write_str(text)
    }
}

impl std::error::Error for Error {}

/// The result of a call into a runtime.
pub type Result<T> = std::result::Result<T, Error>;

/// How a function in a shared object takes its arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Convention {
    /// `void f(float *a, int n)`.
    #[default]
    Direct,
    /// `void f(void **args)`, with a pointer to each buffer and scalar.
    Array,
    /// Classic AKG's `int f(void **args)`: a table of callbacks, and then as [`Convention::Array`].
    Callbacks,
    /// AKG-MLIR's for dynamic shapes, `void f(void **args, int64_t **layouts)`, with a shape for each buffer.
    Shaped(Vec<Vec<usize>>),
}

/// How MLIR describes a dense buffer of this shape: offset, extents and strides, in elements.
pub fn layout(shape: &[usize]) -> Vec<u64> {
    let strides = (1..=shape.len()).map(|axis| shape[axis..].iter().product());
    [0].into_iter().chain(shape.iter().copied()).chain(strides).map(|number| number as u64).collect()
}

/// A kernel and how to start it.
#[derive(Clone, Debug)]
pub struct Launch {
    /// A shared object, cubin, PTX or code object.
    pub image: PathBuf,
    /// The kernel's name in it.
    pub symbol: String,
    /// Blocks in the grid.
    pub grid: [u32; 3],
    /// Threads in a block.
    pub block: [u32; 3],
    /// Bytes of dynamic shared memory.
    pub shared: u32,
    /// Only for the CPU and Ascend.
    pub convention: Convention,
}

/// One argument of a kernel.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    /// The value, in the low bytes; a signed integer is extended.
    pub bits: u64,
    /// How many bytes it has.
    pub size: usize,
    /// What it is.
    pub class: Class,
}

/// What a [`Parameter`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// The address of a buffer on the device.
    Pointer,
    /// An integer or truth value.
    Integer,
    /// A floating-point number.
    Float,
}

impl Parameter {
    /// The buffer at `address`.
    pub fn pointer(address: u64) -> Self {
        Self { bits: address, size: 8, class: Class::Pointer }
    }

    /// A 64-bit integer.
    pub fn word(bits: u64) -> Self {
        Self { bits, size: 8, class: Class::Integer }
    }
}

/// Opens the first device of `kind` that the inherited masks show.
pub fn open(kind: Kind) -> Result<Box<dyn Device>> {
    match kind {
        Kind::Cpu => Ok(Box::new(cpu::Cpu::default())),
        Kind::Cuda => gpu::open(gpu::Vendor::Cuda),
        Kind::Rocm => gpu::open(gpu::Vendor::Hip),
        Kind::Ascend => ascend::open(),
    }
}

/// Something that runs kernels.
pub trait Device {
    /// Its model.
    fn name(&self) -> Option<String>;

    /// What a compiler calls it, such as `sm_90`.
    fn arch(&self) -> Option<String>;

    /// `size` bytes, aligned to 256 at least.
    fn allocate(&self, size: usize) -> Result<Box<dyn Memory>>;

    /// The kernel, bound to its arguments.
    fn load(&self, launch: &Launch, parameters: &[Parameter]) -> Result<Box<dyn Kernel>>;

    /// Pushes all buffers out of the last-level cache.
    fn flush_cache(&mut self) -> Result<()>;
}

/// Bytes on a device. Ranges must lie within them.
pub trait Memory {
    /// Where kernels find the first.
    fn address(&self) -> u64;

    /// Copies `bytes` to `offset`.
    fn write(&mut self, offset: usize, bytes: &[u8]) -> Result<()>;

    /// Fills `bytes` from `offset`.
    fn read(&self, offset: usize, bytes: &mut [u8]) -> Result<()>;

    /// Copies `size` bytes between two ranges that do not overlap, before the next launch.
    fn copy(&mut self, from: usize, to: usize, size: usize) -> Result<()>;
}

/// A kernel with its arguments.
pub trait Kernel {
    /// Launches it and waits for its end.
    fn run(&mut self) -> Result<()>;

    /// Like [`Kernel::run`], and gives the milliseconds that it took. If it `may_repeat`, a kernel too short
    /// for the clock is run several times, for their mean.
    fn time(&mut self, may_repeat: bool) -> Result<f64>;

    /// Why the times are less exact than usual, if they are.
    fn doubt(&self) -> Option<&'static str> {
        None
    }
}
