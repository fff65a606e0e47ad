//! The library that the CUDA driver and NVTX load into a traced program. In the folder that it was loaded from, it
//! keeps a file of the program's [`Event`]s and a [`Report`] that describes them.
//!
//! `session` is the life of one process's trace. It has `locate` find libcupti, whose interface is in `cupti` and
//! `records`. `collector` gathers the program's `calls` and the records that CUPTI later writes of them, and
//! `recording` turns both into `events`; a trace is whole only if `launches` finds that the two agree. `cubin` reads
//! the kernels' code, `mappings` follows the memory that CUPTI does not, and `machine` asks what all of it runs on.
//! `nvtx` tells `range` when the wanted range is open, and `exits` and `termination` catch a process that leaves
//! without running its exit handlers.
//!
//! The `tracers` crate embeds this one as a shared library, and links to it only to read the reports.

// Nearly all of it is called by C or calls C.
#![allow(unsafe_code)]

mod calls;
mod collector;
mod cubin;
mod cupti;
mod events;
mod exits;
mod launches;
mod locate;
mod machine;
mod mappings;
mod nvtx;
mod range;
mod recording;
mod records;
mod report;
mod report_file;
mod session;
mod system;
mod termination;

pub use events::{EVENTS_EXTENSION, Event, EventReader, Task, Work};
pub use report::{Device, Kernel, RANGE_FILE, REPORT_EXTENSION, Report, Shape};
