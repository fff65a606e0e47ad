//! The subcommands.

pub mod bench;
pub mod change;
pub mod check;
pub mod diff;
pub mod merge;
pub mod migrate;
mod requests;
pub mod show;
pub mod update;
