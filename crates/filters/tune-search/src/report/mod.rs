//! What was found: the winners on stderr, and the files that were asked for, with one module for each format.

mod best;
mod destinations;
mod emit;
mod format;
mod gains;
mod html;
mod numbers;
mod plots;
mod summary;
mod t4;

pub use destinations::Reports;
pub use format::Results;
pub use numbers::rounded;
