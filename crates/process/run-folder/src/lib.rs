//! A run that can be resumed: its lock, the fingerprint of what it measures, and its earlier results.
//!
//! `programs` finds the programs in a build and `named` those that a command names. `fingerprint` records
//! and compares them, `checksum` checks a run that has only a checksum, and `previous` moves results aside.
//! `run` puts these together, and `helper` offers that to shell scripts as the program `run-folder`.
//! `jobs` gives a journal the fingerprint of each of its entries, with the files that `indirect` finds,
//! and `used` does the same for a search, whose entries all come from one command.

mod checksum;
mod fingerprint;
mod helper;
mod indirect;
mod jobs;
mod named;
mod previous;
mod programs;
mod run;
mod subject;
mod used;

pub use fingerprint::digest;
pub use helper::main;
pub use jobs::{JobPrint, JobPrints};
pub use programs::{has_source_ending, is_program, is_source};
pub use run::{Run, lock, open_lock};
pub use subject::Subject;
pub use used::{FileStates, UsedFiles};
