//! Chooses which configuration of a kernel to measure next. See docs/search.md for the method.
//!
//! A [`Space`] says which [`Point`]s exist. A [`Search`] hands them out one at a time and is told how each did;
//! any number may be pending. Nothing here reads a clock, so the same seed and results give the same sequence.

mod annealing;
mod block;
mod history;
mod importance;
mod model;
mod search;
mod solver;
mod space;

pub use importance::importance;
pub use search::{Goal, Search, Strategy};
pub use space::{Axis, Barren, Constraint, Point, Space};

type Random = rand::rngs::SmallRng;

#[doc(hidden)]
pub static KNOBS: std::sync::RwLock<Vec<(String, f64)>> = std::sync::RwLock::new(Vec::new());
fn knob(name: &str, usual: f64) -> f64 {
    KNOBS.read().unwrap().iter().rev().find(|k| k.0 == name).map_or(usual, |k| k.1)
}
