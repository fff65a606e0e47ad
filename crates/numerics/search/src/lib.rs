//! Chooses which configuration of a kernel to measure next. See docs/search.md for the method.
//!
//! A [`Space`] says which [`Point`]s exist. A [`JointSearch`] hands them out one at a time and is told how each did;
//! any number may be pending. Nothing here reads a clock, so the same seed and results give the same sequence.
//! Its [`Groups`] learn from each other and from [`Earlier`] searches, and [`pick`] chooses a few points for them
//! all. The numbers that shape the search are all in `constants`.

mod annealing;
mod constants;
mod goal;
mod groups;
mod history;
mod joint;
mod model;
mod pick;
mod search;
mod space;

pub use goal::Goal;
pub use groups::Groups;
pub use joint::{JointSearch, Sharing};
pub use model::earlier::Earlier;
pub use model::importance::importance;
pub use pick::{Evidence, Pick, pick};
pub use search::{Search, Strategy};
pub use space::{Axis, Barren, Constraint, Point, Space};

/// How many of `budget` evaluations can be under way at once, before the lack of their results costs quality.
/// docs/search.md has the measurements.
pub fn most_under_way(budget: usize) -> usize {
    (budget / 12).max((budget / 6).clamp(2, 8))
}
