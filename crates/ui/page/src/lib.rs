//! HTML reports: one file, with no script and nothing fetched.
//!
//! Build the content with [`maud::html!`], which escapes every text put into it, draw with [`svg`], and wrap
//! the result in [`document`].

mod axis;
mod frame;
pub mod svg;
mod text;

pub use axis::Axis;
pub use frame::document;
pub use text::visible;
