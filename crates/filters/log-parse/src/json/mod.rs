//! JSON documents in a log. `exact` reads those that are valid, and `salvage` what is left of the others.

mod document;
pub mod exact;
pub mod salvage;

pub use document::{Benchmarks, Document};
pub use salvage::is_cut;
