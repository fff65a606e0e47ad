//! `--bisect`: reads what perf-bisect has measured, and says what to measure next or which commits to blame.
//!
//! The flow's folder holds `commits` and `unbuildable`, which `range` reads, and `samples.jsonl`, which `rounds`
//! reads. A `track` follows one regressed row through the rounds, the `bisect` crate weighs it, and `answer`
//! writes the records.

mod answer;
mod range;
mod rounds;
mod search;
mod track;

pub use search::run;
