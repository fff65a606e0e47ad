//! Compares two sides, and gives each case and part its verdict.
//!
//! `entry` is what programs call. `suite` lists the steps, and `rows` those for one case. `models` splits a case by device model. `presence`
//! settles the cases that lack samples, `exact` those with one a side, and `statistical` the rest, after
//! `processes` has made their samples independent. A trace is made comparable by `launches` first. `outcome`
//! then decides what each verdict means for the gate, and `explain` lists the kernels behind a change.

mod baseline;
mod conditions;
mod entry;
mod exact;
mod explain;
mod launches;
mod models;
mod outcome;
mod presence;
mod processes;
mod rows;
mod scale;
mod statistical;
mod suite;

pub use entry::Judge;
pub use scale::Scale;
