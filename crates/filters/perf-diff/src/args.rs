//! The command line.

use std::path::PathBuf;

use compare::{Format, Side, side_and_label};

const EXAMPLES: &str = "\
Exit status: 0 if the gate passes; 1 if a case or the whole suite regressed, or a case failed or
is missing; 2 if a case looks worse but is not proven to be, an input is bad, there is nothing to
compare, a case has no sample to trust, or the report cannot be written.

Examples:
  perf-diff last-week.csv tonight.csv
  perf-diff --tolerance 3 --tolerance-for '*transpose*=8' --waive 'flaky/*' old/ new/
  perf-diff --metric time_ms:3 --metric energy_j:10 --label old=main --label new=patched old/ new/
  perf-diff --format html -o report.html old.jsonl new.jsonl
  perf-diff --undecided old.jsonl new.jsonl | gpu-pool -- drv-run | log-parse >> new.jsonl
  perf-diff --history --accept accepted.csv results/*.csv";

const REPORTS: &str = "Reports";
const SCRIPTS: &str = "For scripts";

/// Compare two sets of results, and fail if the new one is worse.
///
/// With one sample a side the change is held against the tolerance in exact decimals. With more, a case
/// regresses only if its change is also beyond the noise, with false alarms controlled over the whole suite.
#[derive(clap::Parser)]
#[command(name = "perf-diff", version, after_help = EXAMPLES)]
#[command(override_usage = "perf-diff [OPTIONS] OLD NEW\n       perf-diff [OPTIONS] --history RESULTS...")]
pub struct Args {
    #[command(flatten)]
    pub(crate) options: compare::Options,

    /// Name a side in reports: old=TEXT or new=TEXT [default: its path]
    #[arg(long, value_name = "SIDE=TEXT", value_parser = cli::values::with_paths(side_and_label), conflicts_with = "history", help_heading = REPORTS)]
    pub(crate) label: Vec<(Side, String)>,

    /// The format of the report
    #[arg(long, value_enum, default_value_t = Format::Table, help_heading = REPORTS)]
    pub(crate) format: Format,

    /// List every case in the table and Markdown, however many are unchanged
    #[arg(long, help_heading = REPORTS)]
    pub(crate) all: bool,

    /// Print only the cases that need more samples, one a line, and exit 0
    #[arg(long, conflicts_with_all = ["format", "history"], help_heading = SCRIPTS)]
    pub(crate) undecided: bool,

    /// Take the inputs as a run of commits, and name the commits at which each case shifted
    #[arg(long, help_heading = history::HELP_HEADING)]
    pub(crate) history: bool,

    #[command(flatten)]
    pub(crate) commits: history::Options,

    /// Write the report to FILE, which is replaced whole or not at all
    #[arg(short, long, value_name = "FILE", help_heading = REPORTS)]
    pub(crate) output: Option<PathBuf>,

    /// Result files (CSV or JSON lines), folders of them, or - for standard input
    #[arg(value_name = "RESULTS", required = true)]
    pub(crate) inputs: Vec<PathBuf>,
}
