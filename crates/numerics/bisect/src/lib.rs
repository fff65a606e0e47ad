//! Finds the commits that slowed a benchmark, from noisy measurements. It knows numbers only.
//!
//! All evidence is a [`Difference`] between two commits of a [`Graph`] that ran back to back, so no level is ever
//! compared across time or devices. `cells` groups the commits that the evidence cannot tell apart. `belief`
//! gives a probability to each set of steps that might explain it, which `fit` scores. `conclusion` says whether
//! that is enough, and `choice` what to measure otherwise. Start reading at `search.rs`.

mod belief;
mod cells;
mod choice;
mod conclusion;
mod constants;
mod evidence;
mod fit;
mod graph;
mod search;
#[cfg(test)]
mod tests;

pub use conclusion::Finding;
pub use evidence::{Difference, Evidence};
pub use graph::Graph;
pub use search::{Next, Progress, Round, advance};
