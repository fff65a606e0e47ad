//! The command line.

use std::path::PathBuf;
use std::str::FromStr;

const EXAMPLES: &str = "\
Exit status: 0; 1 if --to miopen or --to gbench met a case with only disturbed samples; 2 if an input
could not be read or the output could not be written.

Examples:
  log-parse *.log | csv-merge -o results.csv
  csv-merge monday.csv tuesday.jsonl --by case,part --keep min:time_ms
  csv-merge --where build=new --set commit=4f2a91c --to jsonl samples.jsonl
  csv-merge --columns case,part,time_ms=ms results.jsonl
  csv-merge --to miopen results.jsonl -o perf_results/Resnet50.txt";

/// Join CSV and JSON-lines records into one table, by column name.
///
/// Keeps every row unless told otherwise, and sorts stably by case and part where those exist. The steps
/// run in this order: --where, --set, --keep, --sort, --columns.
#[derive(clap::Parser)]
#[command(name = "csv-merge", version, after_help = EXAMPLES)]
pub struct Args {
    /// Write the table in this format
    #[arg(long, value_enum, default_value_t = Target::Csv)]
    pub(crate) to: Target,

    /// Sort by these columns, with numbers in order of value; -COL sorts that column in descending order
    #[arg(long, value_name = "COLS", value_delimiter = ',', allow_hyphen_values = true)]
    pub(crate) sort: Vec<String>,

    /// For --keep: the columns by which rows are alike [default: case,part]
    #[arg(long, value_name = "COLS", value_delimiter = ',', requires = "keep")]
    pub(crate) by: Vec<String>,

    /// Keep one of the rows that are alike: first, last, min:COL or max:COL (min and max prefer ok, undisturbed rows)
    #[arg(long, value_name = "WHICH")]
    pub(crate) keep: Option<Keep>,

    /// Keep only the rows whose column has this value, or with COL!=VALUE another value; all conditions must hold
    #[arg(long = "where", value_name = "COL=VALUE", value_parser = cli::values::pair)]
    pub(crate) conditions: Vec<(String, String)>,

    /// Set column K to the value V in every row; an empty value removes the column
    #[arg(long, value_name = "K=V", value_parser = cli::values::pair)]
    pub(crate) set: Vec<(String, String)>,

    /// Write only these columns, in this order; COL=NEW also renames one
    #[arg(long, value_name = "COL[=NEW],...", value_delimiter = ',', value_parser = column_and_name)]
    pub(crate) columns: Vec<(String, Option<String>)>,

    /// Write the table to this file, which is replaced whole or not at all; it may be an input unless data is dropped
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,

    /// The most bytes of rows to sort in memory; tests lower it
    #[arg(long, value_name = "BYTES", default_value_t = 160 << 20, hide = true, value_parser = clap::value_parser!(u32).range(..=1 << 30))]
    pub(crate) batch_size: u32,

    /// CSV or JSON-lines files to join; without any, or for -, standard input is read
    #[arg(value_name = "FILE")]
    pub(crate) files: Vec<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Target {
    /// One header, then a row per record
    Csv,
    /// One JSON object a line
    Jsonl,
    /// test_perf.py's file: a row per command, with the last direction's median
    Miopen,
    /// A Google Benchmark report of the ok rows
    Gbench,
}

#[derive(Clone)]
pub enum Keep {
    First,
    Last,
    Min(String),
    Max(String),
}

impl FromStr for Keep {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once(':') {
            None if text == "first" => Ok(Self::First),
            None if text == "last" => Ok(Self::Last),
            Some(("min", column)) => Ok(Self::Min(column.into())),
            Some(("max", column)) => Ok(Self::Max(column.into())),
            _ => Err("expected first, last, min:COL or max:COL"),
        }
    }
}

fn column_and_name(text: &str) -> Result<(String, Option<String>), &'static str> {
    let (column, name) =
        text.split_once('=').map_or((text, None), |(column, name)| (column, Some(name.trim())));
    if column.trim().is_empty() || name == Some("") {
        return Err("expected COL or COL=NEW");
    }
    Ok((column.into(), name.map(str::to_owned)))
}
