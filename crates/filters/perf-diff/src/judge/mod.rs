//! Compares two sides, and gives each case and part its verdict.
//!
//! `suite` lists the steps. `presence` settles the cases that lack samples, `exact` those with one a side, and
//! `statistical` the rest.

mod baseline;
mod conditions;
mod exact;
mod presence;
mod scale;
mod statistical;
mod suite;

pub use scale::Scale;
pub use suite::compare;
