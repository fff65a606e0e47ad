//! AKG's fused operators: their `.info` files, inputs that show a kernel's faults, and reference results.
//!
//! A [`Case`] is read from a `file`, and `lower` turns its operators into a `program` of a few primitives.
//! `eval` runs that, and beside each number carries an error bound: how far a correct kernel's can lie from it.
//! The bound of a result is its tolerance. `inputs` chooses what to run on, in one or more [`Round`]s;
//! `akg_rule` has AKG's own choices instead. The method is described in `docs/akg-cases.md`.

mod akg_rule;
mod argument;
mod case;
mod eval;
mod file;
mod inputs;
mod lower;
mod packing;
mod program;

pub use argument::{Argument, Outcome};
pub use case::{Case, Unsupported};
pub use eval::Expected;
pub use inputs::Round;
