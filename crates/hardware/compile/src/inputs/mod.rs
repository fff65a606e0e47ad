//! Which files a result depends on, and whether they are unchanged.

mod assembler;
mod manifest;
mod scan;
mod survey;

pub use manifest::{Check, Manifest, as_path};
pub use survey::{FilesRead, survey};
