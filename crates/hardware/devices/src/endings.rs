//! The endings of the files that hold kernels.

/// The endings of files that a device loads as they are.
pub const COMPILED_ENDINGS: [&str; 6] = ["so", "ptx", "cubin", "fatbin", "hsaco", "co"];
/// The endings that only the sources of GPU kernels have.
pub const GPU_SOURCE_ENDINGS: [&str; 3] = ["cu", "cuh", "hip"];
