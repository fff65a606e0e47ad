//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use child::Limits;
use clap::value_parser;
use devices::Selection;

const EXAMPLES: &str = "\
Exit status: 0 if every job succeeded, 1 if one failed, 2 if the pool could not do its work.

Examples:
  gpu-pool --repeat 5 -- drv-run < resnet50.txt | log-parse
  printf '%s\\n' './bench small' './bench large' | gpu-pool --timeout 600
  gpu-pool --slurm 16 --srun-args '-p gpu -t 120' --journal night.journal -- drv-run < cases.txt
  gpu-pool --lease -- python train.py
  gpu-pool --list";

/// Run each input line as a job on a GPU of its own.
///
/// For each line that is neither blank nor a # comment: lease a device, run COMMAND with the line on its
/// standard input, and print its output whole. Without COMMAND the line is a shell command. Leases are
/// exclusive across all pools and users of the machine.
#[derive(clap::Parser)]
#[command(name = "gpu-pool", version, after_help = EXAMPLES)]
pub struct Args {
    #[arg(long, value_name = "LIST", env = "GPU_POOL_DEVICES", default_value = "auto", help = Selection::help())]
    pub(crate) devices: Selection,

    /// Run N jobs at once on each device, which spoils their timings
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=1024))]
    pub(crate) slots: u16,

    /// Run each line N times, spread over devices and time
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..))]
    pub(crate) repeat: u32,

    /// Stop a job this long after it got its device
    #[arg(long, value_name = "SECS", value_parser = cli::values::seconds)]
    timeout: Option<Duration>,

    #[arg(long, value_name = "SECS", value_parser = cli::values::seconds, help = grace_help())]
    grace: Option<Duration>,

    /// Run a failed job up to N more times; only the last attempt is printed
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) retries: u32,

    /// Run a job again, up to N times, while one of its records is marked as disturbed; all are printed
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) retakes: u32,

    /// Print outputs in the order of the input, not as jobs finish
    #[arg(long)]
    pub(crate) keep_order: bool,

    /// Stop everything at the first failed job
    #[arg(long)]
    pub(crate) fail_fast: bool,

    /// Keep finished jobs in FILE; the same command then prints them again and runs only the rest
    #[arg(long, value_name = "FILE", conflicts_with_all = ["lease", "list"])]
    pub(crate) journal: Option<PathBuf>,

    /// Stop the pool when the process PID has ended; a script passes $$ to take its pool with it
    #[arg(long, value_name = "PID", conflicts_with_all = ["lease", "list"], value_parser = value_parser!(i32).range(1..))]
    pub(crate) owner: Option<i32>,

    /// Run the jobs on N GPUs of a Slurm cluster, inside or outside an allocation
    #[arg(long, value_name = "N", conflicts_with_all = ["lease", "list", "slots"], value_parser = value_parser!(u16).range(1..=4096))]
    pub(crate) slurm: Option<u16>,

    /// Pass these options to srun, split into words as a shell would split them
    #[arg(long, value_name = "OPTIONS", env = "GPU_POOL_SRUN_ARGS", default_value = "", hide_default_value = true,
        allow_hyphen_values = true, value_parser = |text: &str| shell_words::split(text).map(Words))]
    pub(crate) srun_args: Words,

    /// Count a Slurm worker as lost when it has given no sign of life for this long
    #[arg(long, value_name = "SECS", env = "GPU_POOL_WORKER_TIMEOUT", default_value = "30", value_parser = worker_timeout)]
    pub(crate) worker_timeout: Duration,

    /// Run COMMAND once under one lease, passing its stdio and exit status through (124 on a timeout)
    #[arg(long, requires = "command", conflicts_with_all = ["slots", "repeat", "retries", "retakes", "keep_order", "fail_fast"])]
    pub(crate) lease: bool,

    /// Print a record for each device and exit
    #[arg(long, conflicts_with_all = ["lease", "command"])]
    pub(crate) list: bool,

    #[command(flatten)]
    pub(crate) resumable: crate::resumable::Options,

    /// Serve as the process that supervises one lane's jobs; only the pool itself passes this
    #[arg(long, hide = true)]
    pub(crate) keeper: bool,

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

fn worker_timeout(text: &str) -> Result<Duration, String> {
    let timeout = cli::values::seconds(text)?;
    if timeout.as_secs() < 2 {
        Err("expected at least 2: a worker reports once a second".into())
    } else {
        Ok(timeout)
    }
}

impl Args {
    pub(crate) fn limits(&self) -> Limits {
        Limits { timeout: self.timeout, grace: self.grace.unwrap_or(child::grace::DEFAULT) }
    }
}
