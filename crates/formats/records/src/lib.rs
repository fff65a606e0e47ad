//! The record format that joins the filters: flat JSON objects, one a line, or the same as CSV.
//!
//! A [`Reader`] takes either and fills a [`Record`]; [`write_json`] and [`CsvWriter`] write them. Numbers
//! stay text throughout, so they keep their digits; [`number`] has the arithmetic. The format is
//! specified in `docs/filters/records.md`.

pub mod field;
pub mod number;
mod read;
mod record;
mod spreadsheet;
mod status;
mod write;

pub use read::{BadRecord, Reader, is_record_start, parse_json, split_row};
pub use record::{Kind, Record, Value};
pub use status::Status;
pub use write::{CsvWriter, write_json};

/// The newest version of the format that this release reads. A record without
/// [`field::FORMAT_VERSION`] is version 1.
pub const FORMAT_VERSION: u32 = 1;
