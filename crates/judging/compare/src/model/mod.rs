//! What judging found, as plain data. `judge` fills it in, and `report` only reads it.

mod answer;
mod breakdown;
mod case;
mod comparison;
mod provenance;
mod side;
mod verdict;

pub use answer::Answer;
pub use breakdown::{Breakdown, KernelChange, KernelUse};
pub use case::{percent_change, title};
pub use comparison::{Comparison, Measured, MetricUsed, Row, SetAside, SetAsideReason, SuiteVerdict};
pub use provenance::Provenance;
pub use side::{Side, Sides};
pub use verdict::Verdict;
