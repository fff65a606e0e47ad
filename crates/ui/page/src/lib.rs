//! HTML reports: one file, which fetches nothing and can be read without scripts.
//!
//! Build the content with [`maud::html!`], which escapes every text put into it, draw with [`svg`], and wrap
//! the result in [`document`].

mod axis;
mod frame;
pub mod svg;
mod table;
mod text;

pub use axis::Axis;
pub use frame::document;
pub use table::sorting_and_filtering;
pub use text::visible;
