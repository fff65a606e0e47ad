//! What judging found, as plain data. `judge` fills it in, and `report` only reads it.

mod answer;
mod breakdown;
mod case;
mod cause;
mod comparison;
mod note;
mod provenance;
mod reason;
mod row;
mod side;
mod traced;
mod verdict;

pub use answer::Answer;
pub use breakdown::{Breakdown, Item, Remark};
pub use case::{percent_change, title, title_on};
pub use cause::{Cause, Detail, Subject};
pub use comparison::{Comparison, MetricUsed, SuiteVerdict};
pub use note::{Condition, Note};
pub use provenance::Provenance;
pub use reason::Reason;
pub use row::{Basis, Measured, Row, SetAside, SetAsideReason};
pub use side::{Side, Sides};
pub use trace::Part;
pub use traced::{Geometries, JobUse, Traced, Traits, Work, is_work};
pub use verdict::{Outcome, Verdict};
