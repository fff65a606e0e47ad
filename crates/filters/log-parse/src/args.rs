//! The command line.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;

use crate::formats;

const EXAMPLES: &str = "\
Exit status: 0, also when a benchmark failed, since that is a record for the gate (1 with --strict);
2 if an input is empty or unreadable, a raw log holds no known result, or the output fails.

Examples:
  gpu-pool -- drv-run --miopen /opt/rocm < resnet50.txt | log-parse > new.jsonl
  log-parse nightly.log | csv-merge > nightly.csv
  ./bench --benchmark_repetitions=10 --benchmark_format=json | log-parse > new.jsonl
  ./sort | log-parse --match 'sort: (?<time>.+)'
  ./my-driver | log-parse --rule my-driver.toml
  MIOPEN_ENABLE_LOGGING_CMD=1 python train.py 2>&1 | log-parse --commands > model.txt";

/// Turn benchmark logs into one record per measurement.
///
/// Reads drv-run's records or raw logs, and tells the formats apart by content. Times come out in
/// milliseconds, whatever the source's unit.
#[derive(clap::Parser)]
#[command(name = "log-parse", version, after_help = EXAMPLES)]
pub struct Args {
    /// Look for results of this log format only; wall takes the duration of each drv-run record
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = PossibleValuesParser::new(formats::names()))]
    pub(crate) format: Option<String>,

    /// Also read each line that matches; the group "time" is a number with its unit, and other named groups are fields
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true, conflicts_with = "commands")]
    pub(crate) r#match: Vec<String>,

    /// Also read another driver's output, by the patterns or columns in this TOML file
    #[arg(long, value_name = "FILE", conflicts_with = "commands")]
    pub(crate) rule: Vec<PathBuf>,

    /// Print the distinct driver commands that an application logged, ready for gpu-pool
    #[arg(long)]
    pub(crate) commands: bool,

    /// Keep the log of each drv-run record with a failure in this folder, and give its path as "log_file"
    #[arg(long, value_name = "DIR", conflicts_with = "commands")]
    pub(crate) failure_logs: Option<PathBuf>,

    /// Exit 1 if any benchmark failed
    #[arg(long)]
    pub(crate) strict: bool,

    /// Raw logs or drv-run's records to read; without any, or for -, standard input is read
    #[arg(value_name = "FILE")]
    pub(crate) files: Vec<PathBuf>,
}
