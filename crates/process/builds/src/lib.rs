//! Builds commits of a git repository, and keeps the builds.
//!
//! [`Builder`] looks in the `store` for a build of the same commit, command and `toolchain`. Without one it makes
//! a `checkout` and runs the command there. Both run as supervised `steps` that share one log.

mod builder;
mod checkout;
mod steps;
mod store;
mod toolchain;

pub use builder::{Builder, Cause, Failure, Outcome};
pub use store::Build;
