//! The options that say how to measure and judge, which perf-bisect takes too.

use std::path::PathBuf;
use std::time::Duration;

use clap::value_parser;
use cli::values;

const MEASURING: &str = "How to measure";
const DEVICES: &str = "Devices, as for gpu-pool";
const JUDGING: &str = "How to judge";

/// How to measure and judge.
#[derive(clap::Args)]
#[group(id = "gating")]
pub struct Options {
    /// Go on with the last run in --out, measuring only what it had not
    #[arg(long)]
    pub resume: bool,

    /// Stop a build after this long
    #[arg(long, value_name = "SECS", default_value = "21600", value_parser = values::seconds)]
    pub build_timeout: Duration,

    /// Do not check that each side ran the code in its own folder
    #[arg(long)]
    pub(crate) trust_builds: bool,

    /// Also time each GPU kernel, and say which changed
    #[arg(long, help_heading = MEASURING)]
    pub(crate) trace: bool,

    /// Trace only what is launched in this NVTX or ROCTx range
    #[arg(long, value_name = "NAME", requires = "trace", help_heading = MEASURING)]
    pub(crate) range: Option<String>,

    /// The most samples a side for any case [default: 30, and up to 150 for a case that keeps the gate from passing]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..1_000_000), help_heading = MEASURING)]
    pub(crate) max_samples: Option<u32>,

    /// Stop a run after this long [default: 3600, and in a search five times the ends' longest run]
    #[arg(long, value_name = "SECS", value_parser = values::seconds, help_heading = MEASURING)]
    pub timeout: Option<Duration>,

    /// Run this shell command before each sample, untimed
    #[arg(long, value_name = "COMMAND", help_heading = MEASURING)]
    pub(crate) prepare: Option<String>,

    /// Set a variable for every command
    #[arg(long, value_name = "K=V", help_heading = MEASURING)]
    pub(crate) env: Vec<String>,

    /// Put these words before every command
    #[arg(long, value_name = "COMMAND", allow_hyphen_values = true, help_heading = MEASURING)]
    pub(crate) wrap: Vec<String>,

    /// Add these words to every command
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true, help_heading = MEASURING)]
    pub(crate) append: Vec<String>,

    /// Also read results from this file, which each command writes
    #[arg(long, value_name = "NAME", help_heading = MEASURING)]
    pub(crate) result_file: Option<String>,

    /// Read only this format of log-parse; wall times any command
    #[arg(long, value_name = "NAME", help_heading = MEASURING)]
    pub(crate) format: Option<String>,

    /// Also read each line that matches, as log-parse does; the group "time" is a number with its unit
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true, help_heading = MEASURING)]
    pub(crate) r#match: Vec<String>,

    /// Also read results by the patterns in this file, as log-parse does
    #[arg(long, value_name = "FILE", help_heading = MEASURING)]
    pub(crate) rule: Vec<PathBuf>,

    /// The devices to run on [default: the GPUs, or else one CPU]
    #[arg(long, value_name = "LIST", help_heading = DEVICES)]
    pub(crate) devices: Option<String>,

    /// Give each run N GPUs
    #[arg(long, value_name = "N", help_heading = DEVICES)]
    pub(crate) gpus: Option<u16>,

    /// Run on N GPUs of a Slurm cluster; GPU_POOL_SRUN_ARGS holds srun's options
    #[arg(long, value_name = "N", help_heading = DEVICES)]
    pub(crate) slurm: Option<u16>,

    /// How to judge.
    #[command(flatten, next_help_heading = JUDGING)]
    pub judging: compare::Options,

    /// List every case in the reports, however many are unchanged
    #[arg(long, help_heading = JUDGING)]
    pub all: bool,

    /// The cases of gpupipe.toml
    #[arg(long, hide = true, allow_hyphen_values = true)]
    pub(crate) cases: Vec<String>,

    /// The one case to run, in place of those on standard input
    #[arg(last = true, value_name = "COMMAND")]
    pub(crate) command: Vec<String>,
}
