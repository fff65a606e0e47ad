//! Weighs what a search has measured, and says what to measure next or which commits to blame.
//!
//! `range` holds the commits, and `rounds` reads the samples. A `track` follows one regressed row through the
//! rounds, the `bisect` crate weighs it, and `answer` writes the records.

mod answer;
mod range;
mod rounds;
mod search;
mod track;

pub use search::{NextRound, Search};
