//! The library that the CUDA driver and NVTX load into a traced program. It sums the times of the program's
//! kernels, and keeps a [`Report`] of them in the folder that it was loaded from.
//!
//! `session` is the life of one process's trace. It has `locate` find libcupti, whose interface is in `cupti`.
//! `launches` notes each launch as the program makes it, and `collector` reads the record that CUPTI later
//! writes of it; a trace is whole only if the two agree. `nvtx` tells `range` when the wanted range is open,
//! and `exits` catches a process that leaves without running its exit handlers.
//!
//! The `tracers` crate embeds this one as a shared library, and links to it only to read the reports.

// Nearly all of it is called by C or calls C.
#![allow(unsafe_code)]

mod collector;
mod cupti;
mod exits;
mod launches;
mod locate;
mod nvtx;
mod range;
mod report;
mod report_file;
mod session;
mod system;

pub use report::{RANGE_FILE, REPORT_EXTENSION, Report, Total};
