//! HTML reports: one file, with no script and nothing fetched.
//!
//! Build the content with [`maud::html!`], which escapes every text put into it, draw with [`svg`], and wrap
//! the result in [`document`]. [`write()`], [`escape`] and [`plot`] serve callers that work with strings.

mod axis;
mod frame;
pub mod plot;
pub mod svg;
mod text;

pub use axis::Axis;
pub use frame::{document, write};
pub use text::{escape, visible};
