//! Watches a device while something is measured on it: its clock, its energy, and what disturbed it.
//!
//! ```ignore
//! let monitor = Monitor::of_visible(kind);     // Once for each process.
//! let watch = monitor.start(Own::ThisProcess); // A thread reads the device every 100 ms.
//! measure();
//! let reading = watch.finish().whole();
//! reading.describe(&mut record);               // sm_clock_mhz, energy_j, disturbed
//! if reading.disturbed.is_some() { /* Measure again. */ }
//! ```
//!
//! Nothing here fails. Where a device cannot tell, or `GPUPIPE_WATCH` is `off`, the [`Reading`] is empty.
//!
//! A `sensor` (`nvidia`, `amd`) takes snapshots of a device. `owners` sorts the processes in them into ours and
//! others, with what `processes` finds in `/proc`. `watched` remembers what a device has shown, `monitor` looks at
//! it from a thread, and the `timeline` of snapshots gives the `reading` for any interval.
//!
//! `tests/fixtures/watch/nvml.c` stands in for NVIDIA's library in tests.

mod amd;
mod monitor;
mod nvidia;
mod owners;
mod processes;
mod reading;
mod sensor;
mod timeline;
mod watched;

pub use monitor::{Monitor, Watch};
pub use processes::Own;
pub use reading::Reading;
pub use timeline::Timeline;
