//! Runs a command, and returns only when it and every one of its descendants is gone.
//!
//! A [`Supervisor`] makes its process a Linux subreaper, so orphans come to it whatever group or session
//! they moved to. Orphans do not say which command they came from, so a process supervises one command
//! at a time; to run several at once, give each lane a [`Keeper`], which is a supervising process. A library, which
//! cannot take over its process, runs commands in a [`group`].
//!
//! How a command ended is an [`End`], which every filter reads through [`End::kind`]. The time between TERM
//! and KILL comes from [`grace`].

mod end;
pub mod family;
pub mod grace;
pub mod group;
pub mod keeper;
mod link;
mod pipes;
pub mod remote;
mod request;
mod scratch;
pub mod signals;
mod stamp;
mod supervisor;
mod tree;
mod trouble;
mod usage;
mod wiring;
pub mod worker;

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

pub use end::{End, EndKind, record_was_stopped};
pub use keeper::Keeper;
pub use link::Canceller;
pub use request::{Limits, Request};
pub use scratch::Scratch;
pub use stamp::Stamp;
pub use supervisor::Supervisor;
pub use trouble::{is_machine_trouble, machine_trouble};
pub use usage::Usage;
pub use wiring::{Event, Wiring};

/// Whether `path` is a file that can be executed.
pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 != 0)
}

/// Whether a shell would find `program`.
pub fn is_runnable(program: &Path) -> bool {
    which::which(program).is_ok()
}
