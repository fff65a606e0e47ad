//! A kernel's file, launch sizes and arguments.

use std::ffi::CString;
use std::fmt::Display;
use std::path::PathBuf;

use crate::error::{Error, Result};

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

/// How a dynamic kernel of an NPU takes the key and the data that its tiling function chose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tiles {
    /// The key's address, and a buffer on the device with its layout.
    InBuffer,
    /// An argument for the key, and one for each word.
    ByValue,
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
    /// How the function takes its arguments. GPUs ignore this.
    pub convention: Convention,
    /// How the kernel takes its tiles, if it has a tiling function.
    pub tiles: Tiles,
}

impl Launch {
    /// One thread of the kernel `symbol`, whose image is still to be set.
    pub fn new(symbol: String, convention: Convention) -> Self {
        let (image, tiles) = (PathBuf::new(), Tiles::InBuffer);
        Self { image, symbol, grid: [1; 3], block: [1; 3], shared: 0, convention, tiles }
    }

    /// The image's bytes and the kernel's name, for a driver.
    pub(crate) fn read(&self) -> Result<(Vec<u8>, CString)> {
        let code = std::fs::read(&self.image).map_err(|error| self.bad_image(error))?;
        let name = CString::new(self.symbol.as_str()).map_err(|error| self.no_kernel(error))?;
        Ok((code, name))
    }

    pub(crate) fn bad_image(&self, cause: impl Display) -> Error {
        Error::Image(format!("{}: {cause}", self.image.display()))
    }

    pub(crate) fn no_kernel(&self, cause: impl Display) -> Error {
        Error::Launch(format!("there is no kernel {}: {cause}", self.symbol))
    }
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
