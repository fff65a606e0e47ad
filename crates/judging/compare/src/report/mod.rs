//! Writes what judging found, with one file for each format.
//!
//! To add a format, write it in a new file, and add it to [`Format`] and [`write_report`]. `sheet` has the rows
//! of text that the formats for people share, with what `heading` says of the sides and `breakdown` of a trace's
//! kernels. `numbers` spells numbers, `words` notes, and `causes` why a job changed. `timelines` draws it.
//! `titles` names the rows. `refusal` is the report of a gate that could not compare anything.

mod breakdown;
pub mod causes;
mod format;
pub mod heading;
pub mod html;
pub mod jsonl;
mod junit;
pub mod markdown;
pub mod numbers;
pub mod plots;
mod refusal;
pub mod sheet;
pub mod table;
mod test_perf;
mod timelines;
mod titles;
mod words;

pub use format::{Format, Style, conclude, conclude_with, write_report};
pub use refusal::write_refusal;
