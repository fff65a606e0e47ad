//! What judging found, as plain data. `judge` and `history` fill it in, and `report` only reads it.

mod case;
mod comparison;
mod history;
mod verdict;

pub use case::{percent_change, title};
pub use comparison::{Comparison, Measured, Row};
pub use history::{Finding, History, Point, Step};
pub use verdict::Verdict;
