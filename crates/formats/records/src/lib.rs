//! The record format that joins the filters: flat JSON objects, one a line, or the same as CSV.
//!
//! A [`Reader`] takes either and fills a [`Record`]; [`write_json`] and [`CsvWriter`] write them. Numbers
//! stay text throughout, so they keep their digits; [`number`] has the arithmetic. [`dialect`] has the rules
//! that every reader of a table shares. The format is specified in `docs/records.md`.

pub mod dialect;
mod error;
pub mod field;
mod limits;
pub mod number;
mod read;
mod record;
mod settings;
mod spreadsheet;
mod status;
pub mod tuning;
mod version;
mod write;

pub use dialect::cells::split_row;
pub use error::BadRecord;
pub use read::{Reader, is_record_start, parse_json};
pub use record::{Kind, Record, Value};
pub use settings::{Settings, Variation};
pub use status::{Status, is_disturbed};
pub use version::FORMAT_VERSION;
pub use write::{CsvWriter, write_json};
