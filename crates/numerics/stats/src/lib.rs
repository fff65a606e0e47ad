//! Decides whether benchmarks changed. It knows numbers only, nothing of files or tables.
//!
//! [`assess`] tests a whole suite at once, since cases lend each other their noise level and share one
//! false-alarm budget. [`find_changes`] finds steps and drifts in a history. Values are logarithms, signed so that
//! higher is worse. `docs/methods/statistics.md` gives the method and its sources.
//!
//! Start reading at `suite.rs`, which calls the steps of the test in order. Every number that was chosen
//! stands in `constants.rs`, with its reason.

mod advice;
mod assessment;
mod budget;
mod case;
mod changes;
mod constants;
mod history;
mod jumps;
mod outliers;
mod pair;
mod prior;
mod ramps;
mod repetitions;
mod robust;
mod rounds;
mod schedule;
mod shared_levels;
mod sides;
mod special;
mod stretches;
mod suite;
mod t_test;
mod tails;
mod trends;
mod two_levels;
mod variance;
mod whole_suite;

pub use assessment::{Advice, Assessment, CaseAssessment, SlowTail, SuiteChange};
pub use changes::{Change, find_changes};
pub use history::Timeline;
pub use pair::{Decision, Pair, Tolerance};
pub use repetitions::process_value;
pub use robust::median;
pub use rounds::Look;
pub use schedule::Schedule;
pub use suite::assess;
