//! Compiles kernels with five compilers, through a cache that checks everything a compile depended on.
//!
//! A [`Request`] becomes a `compilers::Plan`, whose key covers what is known beforehand: compiler, options,
//! environment and source. Under that key the `store` lists earlier results, each with an `inputs::Manifest`
//! of the headers and compiler files that were read, and of the paths at which no header was. A result
//! whose manifest still matches is a hit. [`Cache`] ties these together and hands out an [`Artifact`].

pub mod akg;
mod artifact;
mod cache;
mod compilers;
mod digest;
pub mod file_types;
mod inputs;
mod memo;
mod request;
mod resources;
mod script;
mod settings;
mod store;
#[cfg(test)]
mod stored_format;
mod trouble;
mod words;

pub use artifact::{Artifact, Failure, Outcome};
pub use cache::{BYPASSED, Cache};
pub use compilers::serve_if_asked;
pub use request::{Compiler, Request};
pub use script::Script;
pub use settings::Settings;
pub use store::Statistics;
