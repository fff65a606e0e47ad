//! The judge: two sets of results in, a verdict for each case and part out.
//!
//! A program flattens [`Options`] into its command line, makes a [`Judge`], and ends with [`conclude`].
//!
//! `load` reads result files into series of samples. `judge` compares two sides under the user's `policy`. Its
//! result is the plain data of `model`, which is all that `report` and `repeat` see. The public modules serve the
//! judging of a history and of a bisection.

mod direction;
mod judge;
pub mod load;
pub mod metric;
pub mod model;
mod options;
pub mod policy;
mod repeat;
pub mod report;

pub use judge::{Judge, Scale, Sums};
pub use model::{Answer, Comparison, Side, Sides};
pub use options::{Better, Options, side_and_label};
pub use report::{Format, Style, conclude, write_refusal, write_report};
pub use stats::Schedule;
