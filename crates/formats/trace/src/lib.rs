//! Kernel launches as records, and kernels' names.
//!
//! [`Totals`] sums launches by kernel and [`Geometry`], and gives the records of a trace. [`Part`] says what such
//! a record measures, and [`short_names`] gives kernels' names for a report. [`rocprof`] reads the launches that
//! rocprofv3 lists, and [`torch`] those in PyTorch's traces.

mod geometry;
mod mangling;
mod part;
pub mod rocprof;
mod short;
pub mod torch;
mod totals;

pub use geometry::Geometry;
pub use part::{GPU_PART, Part, kernel_part};
pub use short::short_names;
pub use totals::{Totals, is_trace_record};
