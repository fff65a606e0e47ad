//! Decides whether benchmarks changed. It knows numbers only, nothing of files or tables.
//!
//! [`assess`] tests a whole suite at once, since cases lend each other their noise level and share one
//! false-alarm budget. [`find_changes`] finds steps and drifts in a history, and [`Standings`] names the winner
//! of a search. Values are logarithms, signed so that
//! higher is worse. `docs/statistics.md` gives the method and its sources.
//!
//! Start reading at `suite.rs`, which calls the steps in order, and `noise.rs`, which chooses each case's test.
//! Every number that was chosen
//! stands in `constants.rs`, with its reason.

mod assessment;
mod budget;
mod case;
mod changes;
mod constants;
mod counts;
mod finals;
mod history;
mod noise;
mod pair;
mod prior;
mod ramps;
mod repetitions;
mod robust;
mod schedule;
mod shared_levels;
mod special;
mod stretches;
mod suite;
mod summary;
mod t_test;
mod trends;
mod whole_suite;

pub use assessment::{Advice, Assessment, CaseAssessment, SlowTail, SuiteChange};
pub use changes::{Change, find_changes};
pub use constants::CONFIRMING_ROUNDS;
pub use finals::{Score, Standings};
pub use history::Timeline;
pub use pair::{Decision, Pair, Tolerance};
pub use repetitions::process_value;
pub use robust::median;
pub use schedule::Schedule;
pub use suite::assess;
