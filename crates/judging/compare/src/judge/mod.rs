//! Compares two sides, and gives each case and part its verdict.
//!
//! `entry` is what programs call. `suite` lists the steps, and `rows` those for one case. `models` splits a case by
//! device model. `presence` settles the cases that lack samples, `exact` those with one a side, and `statistical` the
//! rest, after `processes` has made their samples independent. `outcome` then decides what each verdict means for
//! the gate.
//!
//! Before all that, `traced` gives the parts of a trace their roles, and `geometries` and `launches` make them
//! comparable. After it, `explain` divides a job's change among the `groups` of its rows, and `causes` and `idle` say
//! what is behind it.

mod baseline;
mod causes;
mod conditions;
mod entry;
mod exact;
mod explain;
mod geometries;
mod groups;
mod harness;
mod idle;
mod launches;
mod models;
mod outcome;
mod presence;
mod processes;
mod rows;
mod scale;
mod statistical;
mod suite;
mod traced;

pub use entry::Judge;
pub use launches::Sums;
pub use scale::Scale;
