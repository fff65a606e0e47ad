//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use child::Limits;
use clap::value_parser;
use devices::Selection;

const DEVICES: &str = "Devices";
const FAILURES: &str = "Failures and stopping";
const SLURM: &str = "Slurm";

const EXAMPLES: &str = "\
Exit status: 0 if every job succeeded, 1 if one failed, 2 if the pool could not do its work.

Examples:
  gpu-pool --repeat 5 -- drv-run < resnet50.txt | log-parse
  printf '%s\\n' './bench small' './bench large' | gpu-pool --timeout 600
  gpu-pool --slurm 16 --srun-args '-p gpu -t 120' --journal night.journal -- drv-run < cases.txt
  gpu-pool --gpus 4 --idle --wait 3600 --lease -- torchrun --nproc-per-node 4 train.py
  gpu-pool --status";

/// Run each input line as a job on a GPU of its own.
///
/// For each line that is neither blank nor a # comment: lease a device, run COMMAND with the line on its
/// standard input, and print its output whole. Without COMMAND the line is a shell command. Leases are
/// exclusive across all pools and users of the machine.
#[derive(clap::Parser)]
#[command(name = "gpu-pool", version, after_help = EXAMPLES)]
pub struct Args {
    /// Run each line N times, spread over devices and time
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..))]
    pub(crate) repeat: u32,

    /// Stop a job this long after it got its device
    #[arg(long, value_name = "SECS", value_parser = cli::values::seconds)]
    timeout: Option<Duration>,

    /// Print outputs in the order of the input, not as jobs finish
    #[arg(long)]
    pub(crate) keep_order: bool,

    /// Keep finished jobs in FILE, so that the same command runs only the rest
    #[arg(long, value_name = "FILE", conflicts_with_all = ["lease", "list", "status"])]
    pub(crate) journal: Option<PathBuf>,

    /// Run COMMAND once under one lease, passing its stdio and exit status through
    #[arg(long, requires = "command", conflicts_with_all = ["slots", "repeat", "retries", "retakes", "keep_order", "fail_fast"])]
    pub(crate) lease: bool,

    #[arg(long, value_name = "LIST", env = "GPU_POOL_DEVICES", default_value = "auto", help = Selection::help(), help_heading = DEVICES)]
    pub(crate) devices: Selection,

    /// Give each job N devices of one kind, all or none
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=4096), help_heading = DEVICES)]
    pub(crate) gpus: u16,

    /// Take only devices on which nobody else computes
    #[arg(long, conflicts_with_all = ["slurm", "slots"], help_heading = DEVICES)]
    pub(crate) idle: bool,

    /// Give up when no job has had a device for this long; 0 does not wait
    #[arg(long, value_name = "SECS", value_parser = wait, help_heading = DEVICES)]
    pub(crate) wait: Option<Duration>,

    /// Run N jobs at once on each device, which spoils their timings
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=1024), help_heading = DEVICES)]
    pub(crate) slots: u16,

    /// Describe each device and exit
    #[arg(long, conflicts_with_all = ["lease", "command"], help_heading = DEVICES)]
    pub(crate) list: bool,

    /// Show who holds each device and exit
    #[arg(long, conflicts_with_all = ["lease", "list", "command"], help_heading = DEVICES)]
    pub(crate) status: bool,

    /// Run a failed job up to N more times, and print only the last attempt
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = FAILURES)]
    pub(crate) retries: u32,

    /// Run a disturbed job up to N more times, and print every attempt
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = FAILURES)]
    pub(crate) retakes: u32,

    /// Stop everything at the first failed job
    #[arg(long, help_heading = FAILURES)]
    pub(crate) fail_fast: bool,

    #[arg(long, value_name = "SECS", value_parser = cli::values::seconds, help = grace_help(), help_heading = FAILURES)]
    grace: Option<Duration>,

    /// Stop when the process PID has ended; a script passes $$
    #[arg(long, value_name = "PID", conflicts_with_all = ["lease", "list", "status"], value_parser = value_parser!(i32).range(1..), help_heading = FAILURES)]
    pub(crate) owner: Option<i32>,

    /// Run the jobs on N GPUs of a cluster, inside or outside an allocation; --devices is then ignored
    #[arg(long, value_name = "N", conflicts_with_all = ["lease", "list", "status", "slots"], value_parser = value_parser!(u16).range(1..=4096), help_heading = SLURM)]
    pub(crate) slurm: Option<u16>,

    /// Pass these options to srun, split into words as a shell would split them
    #[arg(long, value_name = "OPTIONS", env = "GPU_POOL_SRUN_ARGS", default_value = "", hide_default_value = true,
        allow_hyphen_values = true, value_parser = |text: &str| shell_words::split(text).map(Words), help_heading = SLURM)]
    pub(crate) srun_args: Words,

    /// Count a worker as lost when it has given no sign of life for this long
    #[arg(long, value_name = "SECS", env = "GPU_POOL_WORKER_TIMEOUT", default_value = "30", value_parser = worker_timeout, help_heading = SLURM)]
    pub(crate) worker_timeout: Duration,

    /// Serve as a worker on a Slurm node; only the pool itself passes this
    #[arg(long, hide = true)]
    pub(crate) worker: bool,

    /// The program to run for each line
    #[arg(last = true)]
    pub(crate) command: Vec<OsString>,
}

#[derive(Clone)]
pub(crate) struct Words(pub Vec<String>);

fn grace_help() -> String {
    let default = child::grace::DEFAULT.as_secs_f64();
    format!("Give a job that is being stopped this long between TERM and KILL [default: {default}]")
}

fn wait(text: &str) -> Result<Duration, String> {
    if text.parse() == Ok(0.0) { Ok(Duration::ZERO) } else { cli::values::seconds(text) }
}

fn worker_timeout(text: &str) -> Result<Duration, String> {
    let timeout = cli::values::seconds(text)?;
    if timeout.as_secs() < 2 {
        Err("expected at least 2: a worker reports once a second".into())
    } else {
        Ok(timeout)
    }
}

impl Args {
    /// How many Slurm workers there may be. Each has the GPUs of one job.
    pub(crate) fn workers(&self) -> usize {
        self.slurm.map_or(0, |gpus| (gpus / self.gpus).max(1).into())
    }

    /// COMMAND as one would type it, for other users to read.
    pub(crate) fn command_text(&self) -> String {
        shell::without_values(&shell::join(self.command.iter().map(|word| word.to_string_lossy())))
    }

    pub(crate) fn limits(&self) -> Limits {
        Limits { timeout: self.timeout, grace: self.grace.unwrap_or(child::grace::DEFAULT) }
    }
}
