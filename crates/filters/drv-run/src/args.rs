//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use cli::values;

const SIDES: &str = "To run several builds or settings in turn";

const EXAMPLES: &str = "\
Exit status: 0, also when a command failed, since that is a record for the gate (1 with --strict);
2 if drv-run could not do its work.

Examples:
  drv-run --miopen /opt/rocm --timeout 600 < resnet50.txt | log-parse
  echo './gemm_bench --size 4096' | drv-run --repeat 10 --append=--benchmark_format=json | log-parse
  gpu-pool -- drv-run --prefix old=/opt/v1 --prefix new=/opt/v2 < cases.txt";

/// Run each input line as a command, and print a record with its log.
///
/// A line is split into words as a shell would split it, but no shell runs it, so a line with && | > or $X
/// is refused; write sh -c '...' for that. Leading NAME=value words set variables. A line may also be a JSON record with a "case", whose
/// other fields pass through. "NAME: command" gives the case a name.
#[derive(clap::Parser)]
#[command(name = "drv-run", version, after_help = EXAMPLES)]
#[command(group = clap::ArgGroup::new("sides").args(["prefix", "side", "tree"]).multiple(true))]
pub struct Args {
    /// Run MIOpenDriver lines from this install folder, as test_perf.py does
    #[arg(long, value_name = "INSTALL")]
    pub(crate) miopen: Option<PathBuf>,

    /// Set a variable for every command
    #[arg(long, value_name = "K=V", value_parser = values::pair)]
    pub(crate) env: Vec<(String, String)>,

    /// Put these words before every command; they are not part of its "case"
    #[arg(long, value_name = "COMMAND", allow_hyphen_values = true)]
    pub(crate) wrap: Vec<String>,

    /// Add these words to every command; they are not part of its "case"
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    pub(crate) append: Vec<String>,

    /// Add this file, which the command writes, to its log
    #[arg(long, value_name = "NAME")]
    pub(crate) result_file: Option<PathBuf>,

    /// Run this shell command before each run, untimed
    #[arg(long, value_name = "COMMAND")]
    pub(crate) prepare: Option<String>,

    /// Also record "user_ms" and "peak_mib", the processor time and the most memory of each run
    #[arg(long)]
    pub(crate) usage: bool,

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

    /// Run each line from this install folder too, recorded as "build": NAME
    #[arg(long, value_name = "NAME=DIR", value_parser = values::with_paths(values::pair), help_heading = SIDES)]
    pub(crate) prefix: Vec<(String, String)>,

    /// Like --prefix, for a side that has no folder of its own
    #[arg(long, value_name = "NAME", help_heading = SIDES)]
    pub(crate) side: Vec<String>,

    /// Run a side in DIR, its own copy of --checkout; DIR is its folder too, unless it has a --prefix
    #[arg(long, value_name = "NAME=DIR", value_parser = values::with_paths(values::pair), requires = "checkout", help_heading = SIDES)]
    pub(crate) tree: Vec<(String, String)>,

    /// The top of the checkout that each --tree is a copy of
    #[arg(long, value_name = "DIR", requires = "tree", help_heading = SIDES)]
    pub(crate) checkout: Option<PathBuf>,

    /// The folder below the top of each --tree in which commands run
    #[arg(long, value_name = "PATH", requires = "tree", help_heading = SIDES)]
    pub(crate) subfolder: Option<PathBuf>,

    /// Run this shell command for one side, in place of each line's own
    #[arg(long, value_name = "NAME=COMMAND", value_parser = values::pair, requires = "sides", help_heading = SIDES)]
    pub(crate) command_for: Vec<(String, String)>,

    /// Like --env, for one side
    #[arg(long, value_name = "NAME=K=V", value_parser = values::pair, requires = "sides", help_heading = SIDES)]
    pub(crate) env_for: Vec<(String, String)>,

    /// Like --wrap, for one side
    #[arg(long, value_name = "NAME=COMMAND", value_parser = values::pair, requires = "sides", help_heading = SIDES)]
    pub(crate) wrap_for: Vec<(String, String)>,

    /// Like --append, for one side
    #[arg(long, value_name = "NAME=ARGS", value_parser = values::pair, requires = "sides", help_heading = SIDES)]
    pub(crate) append_for: Vec<(String, String)>,

    /// Treat MIOpenDriver lines as --miopen does, and run the others too
    #[arg(long, requires = "sides", help_heading = SIDES)]
    pub(crate) measure: bool,

    /// Let the sides take turns at running first
    #[arg(long, requires = "sides", help_heading = SIDES)]
    pub(crate) alternate: bool,

    /// Do not check that each run used the code of its own folder
    #[arg(long, help_heading = SIDES)]
    pub(crate) trust_builds: bool,

    /// Check that after all, as is the default
    #[arg(long, overrides_with = "trust_builds", help_heading = SIDES)]
    check_code: bool,
}
