//! `algo-cache-edit`: edits, checks and merges GEMM algorithm caches.
//!
//! A `cache::Cache` is a file's own bytes with a role for each line, so that an `edit::Edit` can leave all else
//! as it was. `formats` knows each consumer's columns and rules, `problems` what it would do with a file, and
//! `verbs` has a module per subcommand.

mod args;
mod cache;
mod edit;
mod formats;
mod problems;
mod row;
mod select;
mod storage;
mod verbs;

use anyhow::Result;
use cli::Exit;

pub use args::Args;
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
