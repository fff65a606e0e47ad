//! Kernel launches as records, and kernels' names.
//!
//! A [`Timeline`] takes each [`Activity`] of a job and gives the records of its trace. For a source without time
//! stamps, [`Totals`] sums launches by kernel and [`Geometry`]. [`Part`] says what such a record measures,
//! [`Stretch`] is a piece of the timeline to draw, and [`short_names`] gives kernels' names for a report. [`rocprof`] reads the launches that
//! rocprofv3 lists, and [`torch`] those in PyTorch's traces.

mod activity;
mod geometry;
mod mangling;
mod part;
pub mod rocprof;
mod short;
mod stretch;
mod timeline;
pub mod torch;
mod totals;

pub use activity::{Activity, Facts, Memory, Resources, What};
pub use geometry::Geometry;
pub use part::{BUSY_PART, GPU_PART, JOB_PART, Part, kernel_part};
pub use short::short_names;
pub use stretch::{Bar, Stretch};
pub use timeline::Timeline;
pub use totals::{Totals, is_trace_record};
