//! What judging found, as plain data. `judge` and `history` fill it in, and `report` only reads it.

mod breakdown;
mod case;
mod comparison;
mod history;
mod provenance;
mod verdict;

pub use breakdown::{Breakdown, KernelChange, KernelUse};
pub use case::{percent_change, title};
pub use comparison::{Comparison, Measured, MetricUsed, Row, SetAside, SetAsideReason, SuiteVerdict};
pub use history::{Finding, History, Point, Shape, Step};
pub use provenance::Provenance;
pub use verdict::Verdict;
