//! What a table is, for every reader of one: its delimiter, its cells and its decimal mark.
//!
//! The record reader streams whole files through these rules. A table inside a log and an algorithm cache
//! stand among other lines, so their readers apply the same rules a line at a time.

pub(crate) mod cells;
mod decimal_mark;
mod delimiter;
mod line;

pub use decimal_mark::{Ambiguity, DecimalMarks, with_decimal_point};
pub use delimiter::{DELIMITERS, delimiter_of, header_delimiter, is_blank};
pub use line::{Cell, split_line};
