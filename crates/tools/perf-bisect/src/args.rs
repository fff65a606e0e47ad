//! The command line.

use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use clap::value_parser;

const EXAMPLES: &str = "\
Exit status: 1 if it names a commit or a range, 0 if the ends do not differ, 2 if it could not tell.

Examples:
  perf-bisect v1.2 main --build 'make -j install' --tolerance 3 < resnet50.txt
  perf-bisect HEAD~50 HEAD --first-parent --trace --tolerance 1 -- python train.py";

/// Find the commit that made each input line slower, and print a record of it.
///
/// It follows each case that is worse at BAD than at GOOD by more than --tolerance. Run it in a git checkout,
/// which is never touched.
#[derive(clap::Parser)]
#[command(name = "perf-bisect", version, after_help = EXAMPLES, args_override_self = true)]
#[command(override_usage = "perf-bisect GOOD BAD [OPTIONS] (-- COMMAND... | < CASES)")]
pub struct Args {
    /// A commit from before the slowdown
    pub good: String,

    /// A later commit that has the slowdown
    pub bad: String,

    /// Build a commit with this shell command, in its own tree; it may install into $PREFIX
    #[arg(long, value_name = "COMMAND", value_parser = cli::values::with_paths(cli::values::text))]
    pub build: Option<String>,

    /// Build all commits in one tree, so that only what changed is compiled again
    #[arg(long)]
    pub incremental: bool,

    /// Follow only the first parent of each merge, and so blame a merge for its whole branch
    #[arg(long)]
    pub first_parent: bool,

    /// Suspect only the commits that change this path; repeat it for several
    #[arg(long, value_name = "PATH")]
    pub path: Vec<String>,

    /// Where samples and reports go
    #[arg(long, value_name = "DIR", default_value = "perf-bisect-out", allow_hyphen_values = true)]
    pub out: PathBuf,

    /// Samples of each end in a round
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u32).range(1..1_000_000))]
    pub samples: u32,

    /// The most comparisons of two commits for any case
    #[arg(long, value_name = "N", default_value_t = 150, value_parser = RangedU64ValueParser::<usize>::new().range(1..1_000_000))]
    pub max_rounds: usize,

    #[command(flatten)]
    pub options: perf_gate::Options,
}
