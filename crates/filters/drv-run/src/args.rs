//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use cli::values;

const EXAMPLES: &str = "\
Exit status: 0, also when a command failed, since that is a record for the gate (1 with --strict);
2 if drv-run could not do its work.

Examples:
  drv-run --miopen /opt/rocm --timeout 600 < resnet50.txt | log-parse
  echo './gemm_bench --size 4096' | drv-run --repeat 10 --append=--benchmark_format=json | log-parse
  gpu-pool -- drv-run --prefix old=/opt/v1 --prefix new=/opt/v2 < cases.txt";

/// Run each input line as a command, and print a record with its log.
///
/// A line is split into words as a shell would split it, but no shell runs it: ; | > and $(...) are only
/// text. Leading NAME=value words set variables. A line may also be a JSON record with a "case", whose
/// other fields pass through.
#[derive(clap::Parser)]
#[command(name = "drv-run", version, after_help = EXAMPLES)]
pub struct Args {
    /// Run MIOpenDriver lines from this install folder, with test_perf.py's environment and measuring flags
    #[arg(long, value_name = "INSTALL")]
    pub(crate) miopen: Option<PathBuf>,

    /// Run each line from this build's install folder, recorded as "build": NAME; repeat it to run builds in turn
    #[arg(long, value_name = "NAME=DIR", value_parser = values::pair)]
    pub(crate) prefix: Vec<(String, String)>,

    /// With --prefix: treat MIOpenDriver lines as --miopen does, and run other lines as they are
    #[arg(long, requires = "prefix")]
    pub(crate) measure: bool,

    /// With --prefix: start each repeat, of --repeat or of gpu-pool, with the next build, so that none always runs first
    #[arg(long, requires = "prefix")]
    pub(crate) alternate: bool,

    /// Set a variable for every command
    #[arg(long, value_name = "K=V", value_parser = values::pair)]
    pub(crate) env: Vec<(String, String)>,

    /// Add these words to every command; they are not part of its "case"
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    pub(crate) append: Vec<String>,

    /// Run each line N times in a row
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) repeat: u32,

    /// Stop a run after this many seconds
    #[arg(long, value_name = "SECS", value_parser = values::seconds)]
    pub(crate) timeout: Option<Duration>,

    /// Keep each log as a file in this folder, and give its path as "log_file"
    #[arg(long, value_name = "DIR")]
    pub(crate) log_dir: Option<PathBuf>,

    /// Exit 1 if any run failed
    #[arg(long)]
    pub(crate) strict: bool,
}
