//! Builds commits of a git repository, and keeps the builds.
//!
//! [`Builder`] looks in the `store` for a build of the same commit, command and `toolchain`. Without one it makes
//! a `checkout` and runs the command there. Both run as supervised `steps` that share one log.
//!
//! The user's working tree is its commit with `edits`, built again and again in one place. `lending` then gives
//! the builds what is `untracked` in the user's checkout. Both keep a `list_file` of what they have put there.

mod builder;
mod checkout;
mod edits;
mod lending;
mod list_file;
mod steps;
mod store;
mod toolchain;
mod untracked;

pub use builder::{Builder, Cause, Failure, Outcome};
pub use edits::Edits;
pub use lending::{Lending, Loan, lent_to};
pub use store::Build;
