//! Chooses which configuration of a kernel to measure next. See docs/methods/search.md for the method.
//!
//! A [`Space`] says which [`Point`]s exist. A [`Search`] hands them out one at a time and is told how each did;
//! any number may be pending. Nothing here reads a clock, so the same seed and results give the same sequence.

mod annealing;
mod history;
mod model;
mod search;
mod space;

pub use model::importance;
pub use search::{Goal, Search, Strategy};
pub use space::{Axis, Barren, Constraint, Point, Space};

type Random = rand::rngs::SmallRng;
