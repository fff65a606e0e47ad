//! The store on disk, format 1. Everything in it has a checksum, and arrives and leaves by a rename.
//!
//! ```text
//! v1/results/KEY/   an artefact's files, and `.meta` with their hashes, the log and the lowered names
//! v1/requests/KEY   the results of one request, newest first, each with the manifest of its inputs
//! v1/hashes/KEY     the hash of a large file, by its stat data
//! v1/tmp/           what is being written or removed, and locks
//! v1/counters       statistics, and an estimate of the size
//! ```
//!
//! Whatever is missing or damaged is a miss, and a failure to tidy up is no failure.

mod disk;
mod results;
mod upkeep;

pub use disk::Store;
pub use results::{Entry, Notes};
pub use upkeep::Statistics;
