//! The command line.

use std::path::PathBuf;

const EXAMPLES: &str = "\
Exit status: 0; 1 if check finds a problem, diff a difference or show a damaged row; 2 if the job
could not be done, in which case no file has changed.

Examples:
  algo-cache-edit check -f te_algo.csv
  algo-cache-edit set -f te_algo.csv --in-place --where m=4096 algo_id=349458
  algo-cache-edit merge tunableop_results?.csv -o merged.csv --per-gpu 8
  algo-cache-edit bench --retune -f cache.csv | gpu-pool -- drv-run | log-parse |
      algo-cache-edit update -f cache.csv --in-place";

/// Edit, check and merge GEMM algorithm caches.
///
/// Reads TransformerEngine caches, PyTorch TunableOp files, hipBLASLt override files and AITER tables, and tells
/// them apart by content. Whatever is not edited stays byte for byte.
#[derive(clap::Parser)]
#[command(name = "algo-cache-edit", version, after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    pub(crate) files: Files,

    #[command(subcommand)]
    pub(crate) verb: Verb,
}

#[derive(clap::Args)]
pub struct Files {
    /// The cache to read [default: standard input]
    #[arg(short, long, global = true, value_name = "FILE")]
    pub file: Option<PathBuf>,

    /// Replace the cache, atomically and under a lock, instead of printing
    #[arg(short, long, global = true, conflicts_with = "output")]
    pub in_place: bool,

    /// Write the output to FILE, replacing it atomically, instead of printing
    #[arg(short, long, global = true, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Print a record for each entry
    Show {
        #[command(flatten)]
        selection: Selection,
    },
    /// Print one column, a value for each entry
    Get {
        /// The column to print
        #[arg(value_name = "COL")]
        column: String,
        #[command(flatten)]
        selection: Selection,
    },
    /// Change columns of the entries
    Set {
        /// The new value of a column, or a whole number to add to it or take from it
        #[arg(value_name = "COL=VALUE|COL+=N|COL-=N", required = true, value_parser = cli::values::pair)]
        assignments: Vec<(String, String)>,
        #[command(flatten)]
        selection: Selection,
    },
    /// Remove the entries that --where selects
    Delete {
        #[command(flatten)]
        selection: Selection,
    },
    /// Tell, by line, what the real consumer would do with the file
    Check(Check),
    /// Join caches: the fastest entry of a key wins, or without times the first
    Merge(Merge),
    /// Compare two caches by key
    Diff(Diff),
    /// Print a hipblaslt-bench command for each entry, as records for gpu-pool and drv-run
    Bench {
        /// Search all solutions, instead of measuring the cached one
        #[arg(long)]
        retune: bool,
        #[command(flatten)]
        selection: Selection,
    },
    /// Add or replace entries from the ok records on standard input: show's, or log-parse's after bench
    Update {
        /// Accept records of another version stamp, and solutions that are slower than another library's cached entry
        #[arg(long)]
        force: bool,
    },
    /// Give a TransformerEngine cache another header
    Migrate {
        /// The new header: H1, H2, H3, H4, or the header line that the build expects
        #[arg(long, value_name = "HEADER")]
        to: String,
        /// Drop the rows that the new header cannot express
        #[arg(long)]
        force: bool,
    },
}

#[derive(clap::Args)]
pub struct Selection {
    /// Select only the entries with this value (COL!=VALUE: without it); * is a wildcard, and all conditions must hold
    #[arg(long = "where", value_name = "COL=VALUE", value_parser = cli::values::pair)]
    pub conditions: Vec<(String, String)>,
}

#[derive(clap::Args)]
pub struct Check {
    /// Print the file with line ends, byte-order mark, quoting, delimiters and headers repaired
    #[arg(long)]
    pub fix: bool,

    /// The dev_cap of the machine that will load a TransformerEngine cache, such as 904
    #[arg(long, value_name = "N")]
    pub dev_cap: Option<u32>,

    /// A cache written by the build that will load this one; their version stamps or headers must agree
    #[arg(long, value_name = "FILE")]
    pub against: Option<PathBuf>,

    /// The cache to check, if it is not given with -f
    #[arg(value_name = "FILE", conflicts_with = "file")]
    pub path: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Merge {
    /// Merge caches of different version stamps, and give the result the first file's stamp
    #[arg(long)]
    pub force: bool,

    /// Leave out damaged rows, such as the last one of a killed process, instead of stopping
    #[arg(long)]
    pub drop_damaged: bool,

    /// Also write N copies of the --output file, named as TunableOp looks for them on GPUs 0 to N-1
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    pub per_gpu: Option<u16>,

    /// Report every conflict, not only the first 20
    #[arg(long)]
    pub all: bool,

    /// The caches to merge, after the one given with -f; empty files are accepted
    #[arg(value_name = "FILE")]
    pub paths: Vec<PathBuf>,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = records::number::to_f64(text.trim_end_matches('%'));
    number.filter(|&number| number >= 0.0).ok_or("expected a number of percent, 0 or more")
}

#[derive(clap::Args)]
pub struct Diff {
    /// Ignore changes in time of up to this many percent
    #[arg(long, value_name = "PCT", default_value_t = 0.0, value_parser = percent)]
    pub tolerance: f64,

    /// Print each difference as a line of text or as a record
    #[arg(long, default_value = "text", value_parser = ["text", "jsonl"])]
    pub format: String,

    /// The earlier cache
    pub a: PathBuf,

    /// The later cache
    pub b: PathBuf,
}
