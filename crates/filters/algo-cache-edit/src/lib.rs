//! `algo-cache-edit`: edits, checks and merges GEMM algorithm caches.
//!
//! The modules stand in layers, and each uses only those before it:
//!
//! 1. `consumer`, `rule`, `stamp`, `workspace` and `header` are the parts of which a cache is described.
//! 2. A `cache::Cache` is a file's own bytes with a role for each line, so that an `edit::Edit` can leave all else
//!    as it was. A `row::Row` is one of its entries.
//! 3. `format::Format` is what must be known of a consumer, and `formats` has a module for each and their list.
//! 4. `parse` makes a cache of a file, and `problems` tells what its consumer would do with it.
//! 5. `verbs` has a module for each subcommand.

mod args;
mod cache;
mod consumer;
mod edit;
mod fault;
mod format;
mod formats;
mod header;
mod parse;
mod problems;
mod row;
mod rule;
mod select;
mod stamp;
mod storage;
mod verbs;
mod workspace;

use anyhow::Result;
use cli::Exit;

use args::Args;
use args::Verb;

/// Runs the filter.
pub fn run(args: Args) -> Result<Exit> {
    let files = &args.files;
    match &args.verb {
        Verb::Show { selection } => verbs::show::entries(files, selection),
        Verb::Get { column, selection } => verbs::show::column(files, column, selection),
        Verb::Set { assignments, selection } => verbs::change::set(files, assignments, selection),
        Verb::Delete { selection } => verbs::change::delete(files, selection),
        Verb::Check(options) => verbs::check::run(files, options),
        Verb::Merge(options) => verbs::merge::run(files, options),
        Verb::Diff(options) => verbs::diff::run(files, options),
        Verb::Bench { retune, selection } => verbs::bench::run(files, *retune, selection),
        Verb::Update { force } => verbs::update::run(files, *force),
        Verb::Migrate { to, force } => verbs::migrate::run(files, to, *force),
    }
}
