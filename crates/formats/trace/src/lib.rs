//! Kernel launches as records, and kernels' names.
//!
//! [`Totals`] sums launches by kernel and [`Geometry`], and gives the records of a trace. [`demangle`] gives a
//! kernel's name in full, and [`short_name`] and [`short_names`] give it for a report. [`rocprof`] reads the
//! launches that rocprofv3 lists, and [`torch`] those in PyTorch's traces.

mod geometry;
mod mangling;
pub mod rocprof;
mod short;
pub mod torch;
mod totals;

pub use geometry::{Geometry, geometry_of, kernel_of};
pub use mangling::demangle;
pub use short::{short_name, short_names};
pub use totals::{GPU_PART, Totals, is_trace_record};
