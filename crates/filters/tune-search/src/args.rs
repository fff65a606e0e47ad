//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::value_parser;
use search::Strategy;

/// A way to put the winners into a user's code.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    C,
    Defines,
    Json,
    Python,
    Vllm,
}

fn format_and_file(text: &str) -> Result<(Format, PathBuf), String> {
    let (format, file) = text.split_once('=').unwrap_or((text, ""));
    match clap::ValueEnum::from_str(format, true) {
        Ok(format) if !file.is_empty() => Ok((format, cli::paths::from_text(file))),
        _ => Err("write FORMAT=FILE, where FORMAT is defines, c, json, python or vllm".into()),
    }
}

const EXAMPLES: &str = "\
COMMAND gets a configuration as a JSON line on standard input, as {Name} in its arguments and as
$TUNE_Name, and prints a record or a number.
Exit status: 0 if each group has a winner; 1 if not; 2 if the search could not be done.

Examples:
  tune-search examples/matmul/cpu-space.toml --budget 60 -- \\
      kernel-run --device cpu examples/matmul/matmul.toml
  tune-search space.toml --groups shapes.csv --pick 4 --emit c=tuned.h -- ./bench {M} {N} {TILE}
  tune-search space.toml --jobs 8 --journal tune.journal --start old.jsonl --best best.jsonl -- \\
      bash -o pipefail -c 'make -s \"k-$TUNE_ID\" && gpu-pool --lease -- \"./k-$TUNE_ID\" | log-parse'";

const SEARCH: &str = "What to search";
const RUNNING: &str = "Running";
const RESULTS: &str = "Results";

/// Find the best configuration of a kernel in few evaluations.
///
/// Prints a record for each evaluation, with the parameters. The winners go to stderr, --best and --emit.
#[derive(clap::Parser)]
#[command(name = "tune-search", version, after_help = EXAMPLES)]
pub struct Args {
    /// The search space: TOML, T1 JSON, or a CSV with a candidate in each row
    pub(crate) space: PathBuf,

    /// Tune for each row of this table of shapes or types
    #[arg(long, value_name = "FILE", help_heading = SEARCH)]
    pub(crate) groups: Option<PathBuf>,

    /// Search each group by itself, so that none learns from another
    #[arg(long, help_heading = SEARCH)]
    pub(crate) apart: bool,

    /// Learn from earlier results: records, T4, Kernel Tuner, Triton or vLLM files, or one JSON object
    #[arg(long, value_name = "FILE", help_heading = SEARCH)]
    pub(crate) start: Vec<PathBuf>,

    /// The most evaluations for each group [default: 100; no limit if exhaustive or with --max-time]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..), help_heading = SEARCH)]
    pub(crate) budget: Option<u64>,

    /// Start no new configuration after this many seconds
    #[arg(long, value_name = "SECS", value_parser = cli::values::seconds, help_heading = SEARCH)]
    pub(crate) max_time: Option<Duration>,

    /// The field of the command's record to minimize [default: time_ms]
    #[arg(long, value_name = "FIELD", conflicts_with = "maximize", help_heading = SEARCH)]
    pub(crate) minimize: Option<String>,

    /// The field of the command's record to maximize
    #[arg(long, value_name = "FIELD", help_heading = SEARCH)]
    pub(crate) maximize: Option<String>,

    /// How to choose configurations
    #[arg(long, value_name = "NAME", value_enum, default_value_t = Strategy::Model, help_heading = SEARCH)]
    pub(crate) strategy: Strategy,

    /// Seed for the search; with one job, the same seed and results give the same sequence
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = SEARCH)]
    pub(crate) seed: u64,

    /// How many evaluations run at once, if the command takes $TUNE_LOCK or a lease [default: the cores for workers
    /// that take the lock, otherwise 1]
    #[arg(short, long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    #[arg(help_heading = RUNNING)]
    pub(crate) jobs: Option<u16>,

    /// Start COMMAND once for each job; it answers each JSON line with one record line
    #[arg(long, help_heading = RUNNING)]
    pub(crate) serve: bool,

    /// Stop an evaluation after this many seconds
    #[arg(long, value_name = "SECS", value_parser = cli::values::seconds, help_heading = RUNNING)]
    pub(crate) timeout: Option<Duration>,

    /// Give up if the first N evaluations all fail, and on a group if its first 2N do
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = value_parser!(u32).range(1..))]
    #[arg(help_heading = RUNNING)]
    pub(crate) patience: u32,

    /// Keep each result in this file, and resume from the results already in it
    #[arg(long, value_name = "FILE", help_heading = RUNNING)]
    pub(crate) journal: Option<PathBuf>,

    /// Report each evaluation, and pass on what the command prints on stderr
    #[arg(short, long, help_heading = RUNNING)]
    pub(crate) verbose: bool,

    /// Measure the best N and the default three more times each, within the budget, and choose by those runs; 0
    /// trusts the first runs [default: 3]
    #[arg(long, value_name = "N", help_heading = RESULTS)]
    pub(crate) confirm: Option<u16>,

    /// Choose K configurations that together serve all groups best, and make those the winners
    #[arg(long, value_name = "K", value_parser = value_parser!(u16).range(1..), help_heading = RESULTS)]
    pub(crate) pick: Option<u16>,

    /// Keep the winners' records in this file, beside those of other groups
    #[arg(long, value_name = "FILE", help_heading = RESULTS)]
    pub(crate) best: Option<PathBuf>,

    /// Write the winners as macros for the kernel (defines), a lookup by shape (c), json, python, or vLLM's table
    /// (vllm), for which FILE may be a folder
    #[arg(long, value_name = "FORMAT=FILE", value_parser = cli::values::with_paths(format_and_file))]
    #[arg(help_heading = RESULTS)]
    pub(crate) emit: Vec<(Format, PathBuf)>,

    /// Write all results to this file in the T4 format
    #[arg(long, value_name = "FILE", help_heading = RESULTS)]
    pub(crate) t4: Option<PathBuf>,

    /// Write a page that shows the winners, the progress and which parameters matter
    #[arg(long, value_name = "FILE", help_heading = RESULTS)]
    pub(crate) html: Option<PathBuf>,

    /// Print how many configurations there are, and run nothing
    #[arg(long, conflicts_with = "list")]
    pub(crate) count: bool,

    /// Print each configuration as a record, and run nothing
    #[arg(long)]
    pub(crate) list: bool,

    /// The command that measures one configuration
    #[arg(last = true, required_unless_present_any = ["count", "list"])]
    pub(crate) command: Vec<OsString>,
}
