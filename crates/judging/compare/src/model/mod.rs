//! What judging found, as plain data. `judge` fills it in, and `report` only reads it.

mod answer;
mod breakdown;
mod case;
mod comparison;
mod note;
mod provenance;
mod reason;
mod row;
mod side;
mod verdict;

pub use answer::Answer;
pub use breakdown::{Breakdown, KernelChange, KernelUse, Remark};
pub use case::{percent_change, title, title_on};
pub use comparison::{Comparison, MetricUsed, SuiteVerdict};
pub use note::{Condition, Note};
pub use provenance::Provenance;
pub use reason::Reason;
pub use row::{Basis, Measured, Row, SetAside, SetAsideReason};
pub use side::{Side, Sides};
pub use trace::Part;
pub use verdict::{Outcome, Verdict};
