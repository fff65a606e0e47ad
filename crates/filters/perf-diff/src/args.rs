//! The command line.

use std::path::PathBuf;

use rust_decimal::Decimal;

const EXAMPLES: &str = "\
Exit status: 0 if the gate passes; 1 if a case or the whole suite regressed, or a case failed or
is missing; 2 if an input is bad, there is nothing to compare, a case has no sample to trust, or
the report cannot be written.

Examples:
  perf-diff last-week.csv tonight.csv
  perf-diff --tolerance 3 --tolerance-for '*transpose*=8' --waive 'flaky/*' old/ new/
  perf-diff --metric time_ms:3 --metric energy_j:10 --label old=main --label new=patched old/ new/
  perf-diff --format html -o report.html old.jsonl new.jsonl
  perf-diff --undecided old.jsonl new.jsonl | gpu-pool -- drv-run | log-parse >> new.jsonl
  perf-diff --history results/*.csv";

const JUDGING: &str = "Finer control of the verdicts";
const REPORTS: &str = "Reports";
const HISTORY: &str = "A history of commits";
const SCRIPTS: &str = "For scripts";

/// Compare two sets of results, and fail if the new one is worse.
///
/// With one sample a side the change is held against the tolerance in exact decimals. With more, a case
/// regresses only if its change is also beyond the noise, with false alarms controlled over the whole suite.
#[derive(clap::Parser)]
#[command(name = "perf-diff", version, after_help = EXAMPLES)]
#[command(override_usage = "perf-diff [OPTIONS] OLD NEW\n       perf-diff [OPTIONS] --history RESULTS...")]
pub struct Args {
    /// How much worse a case may get, in percent
    #[arg(long, value_name = "PCT", default_value = "10", value_parser = percent)]
    pub(crate) tolerance: Decimal,

    /// Set the tolerance of the cases that match PATTERN; * and ? are wildcards, and the last match wins
    #[arg(long, value_name = "PATTERN=PCT", value_parser = pattern_and_percent, allow_hyphen_values = true, help_heading = JUDGING)]
    pub(crate) tolerance_for: Vec<(String, Decimal)>,

    /// Report the cases that match PATTERN, but never fail on them
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true, help_heading = JUDGING)]
    pub(crate) waive: Vec<String>,

    /// The column to compare, and its own tolerance; repeat it to compare several
    #[arg(long, value_name = "COL[:PCT]", default_value = records::field::TIME_MS)]
    pub(crate) metric: Vec<String>,

    /// Which way a metric improves, if not as the records or its name say [possible values: lower, higher]
    #[arg(long, value_name = "[COL=]WAY", value_parser = column_and_way, help_heading = JUDGING)]
    pub(crate) better: Vec<(Option<String>, Better)>,

    /// Name a side in reports: old=TEXT or new=TEXT [default: its path]
    #[arg(long, value_name = "SIDE=TEXT", value_parser = cli::values::with_paths(side_and_label), conflicts_with = "history", help_heading = REPORTS)]
    pub(crate) label: Vec<(usize, String)>,

    /// The chance of any false alarm in a suite where nothing changed
    #[arg(long, default_value_t = 0.05, value_parser = chance, help_heading = JUDGING)]
    pub(crate) alpha: f64,

    /// Exit 1 if a case is undecided, as if it had regressed
    #[arg(long, help_heading = JUDGING)]
    pub(crate) fail_on_undecided: bool,

    /// The format of the report
    #[arg(long, value_enum, default_value_t = Format::Table, help_heading = REPORTS)]
    pub(crate) format: Format,

    /// List every case in the table and Markdown, however many are unchanged
    #[arg(long, help_heading = REPORTS)]
    pub(crate) all: bool,

    /// Print only the cases that need more samples, one a line, and exit 0
    #[arg(long, conflicts_with_all = ["format", "history"], help_heading = SCRIPTS)]
    pub(crate) undecided: bool,

    /// Like --undecided, but tell drv-run which benchmarks of a program to run, and count the cases on stderr
    #[arg(long, conflicts_with_all = ["format", "history", "undecided"], help_heading = SCRIPTS)]
    pub(crate) undecided_parts: bool,

    /// Take the inputs as a run of commits, and name the commits at which each case shifted
    #[arg(long, help_heading = HISTORY)]
    pub(crate) history: bool,

    /// With --history: the column that names a record's commit [default: commit, else the file's name]
    #[arg(long, value_name = "COL", requires = "history", help_heading = HISTORY)]
    pub(crate) commit_column: Option<String>,

    /// With --history: what puts the commits in order [default: the first of git, dates and names that can]
    #[arg(long, value_enum, value_name = "BY", requires = "history", help_heading = HISTORY)]
    pub(crate) order: Option<Order>,

    /// With --history: the git repository of the commits [default: the current folder's, if it has them]
    #[arg(long, value_name = "DIR", requires = "history", help_heading = HISTORY)]
    pub(crate) repo: Option<PathBuf>,

    #[command(flatten)]
    pub(crate) search: SearchArgs,

    /// Write the report to FILE, which is replaced whole or not at all
    #[arg(short, long, value_name = "FILE", help_heading = REPORTS)]
    pub(crate) output: Option<PathBuf>,

    /// Check the options and exit, as a script should before it spends hours measuring
    #[arg(long, help_heading = SCRIPTS)]
    pub(crate) check_options: bool,

    /// Result files (CSV or JSON lines), folders of them, or - for standard input
    #[arg(value_name = "RESULTS", required_unless_present = "check_options")]
    pub(crate) inputs: Vec<PathBuf>,
}

/// What the perf-bisect flow passes. OLD and NEW are then the samples of its two ends.
#[derive(clap::Args)]
pub struct SearchArgs {
    /// Print the commits that the search in DIR blames; perf-bisect does this for you
    #[arg(long, value_name = "DIR", help_heading = SCRIPTS)]
    #[arg(conflicts_with_all = ["format", "history", "undecided", "undecided_parts"])]
    pub bisect: Option<PathBuf>,

    /// With --bisect: print two commits and the cases to run on them next, or nothing if the search is over
    #[arg(long, requires = "bisect", hide = true)]
    pub next_round: bool,

    /// With --bisect: the most rounds for any case
    #[arg(long, value_name = "N", default_value_t = 150, hide = true)]
    pub max_rounds: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Better {
    Lower,
    Higher,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Order {
    /// The history of the git repository
    Git,
    /// The records' commit_date, else another column of dates, else when they were started
    Dates,
    /// The numbers or dates in the names of the commits or of their files
    Names,
    /// The order of the files on the command line, and of the rows in them
    Given,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// A table for a terminal, with the worst case first
    Table,
    /// One JSON record for each case
    Jsonl,
    /// A Markdown comment for a pull request
    Markdown,
    /// JUnit XML, for a CI system
    Junit,
    /// One self-contained page with plots
    Html,
    /// The lines that MIOpen's test_perf.py prints
    TestPerf,
}

pub fn percent(text: &str) -> Result<Decimal, &'static str> {
    let number = records::number::to_decimal(text.trim_end_matches('%'));
    number
        .filter(|number| !number.is_sign_negative())
        .ok_or("expected a percentage of 0 or more, such as 2.5")
}

fn pattern_and_percent(text: &str) -> Result<(String, Decimal), &'static str> {
    let (pattern, number) = text.rsplit_once('=').ok_or("expected PATTERN=PCT, such as '*gemm*=5'")?;
    Ok((pattern.to_owned(), percent(number)?))
}

fn column_and_way(text: &str) -> Result<(Option<String>, Better), &'static str> {
    let (column, way) =
        text.rsplit_once('=').map_or((None, text), |(column, way)| (Some(column.into()), way));
    let better = clap::ValueEnum::from_str(way, false).map_err(|_| "expected lower or higher")?;
    Ok((column, better))
}

/// The side is 0 for OLD and 1 for NEW.
fn side_and_label(text: &str) -> Result<(usize, String), String> {
    match text.split_once('=') {
        Some(("old", label)) if !label.is_empty() => Ok((0, label.into())),
        Some(("new", label)) if !label.is_empty() => Ok((1, label.into())),
        _ => Err("expected old=TEXT or new=TEXT".into()),
    }
}

fn chance(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|chance| (1e-9..=0.5).contains(chance))
        .ok_or("expected a number from 1e-9 to 0.5")
}
