//! What judging found, as plain data. `judge` and `history` fill it in, and `report` only reads it.

mod case;
#[allow(dead_code)]
mod comparison;
mod history;
#[allow(dead_code)]
mod provenance;
mod verdict;

pub use case::{percent_change, title};
#[allow(unused_imports)]
pub use comparison::{Comparison, Measured, MetricUsed, Row, SetAside, SetAsideReason, SuiteVerdict};
pub use history::{Finding, History, Point, Step};
pub use provenance::Provenance;
pub use verdict::Verdict;
