//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::value_parser;

fn python_file(text: &str) -> Result<PathBuf, String> {
    match text.split_once('=') {
        Some((format, file)) if format.eq_ignore_ascii_case("python") && !file.is_empty() => {
            Ok(cli::paths::from_text(file))
        }
        _ => Err("write python=FILE".into()),
    }
}

fn tolerance(text: &str) -> Result<f64, String> {
    records::number::to_f64(text)
        .filter(|&number| number >= 0.0)
        .ok_or_else(|| "write a number from 0".into())
}

const EXAMPLES: &str = "\
Exit status: 0 if every kernel has a winner; 1 if a configuration is wrong, a kernel has no winner or the
program fails; 2 if the tuning could not be done. With --use it is the program's own.

Examples:
  triton-tune -- python train.py --steps 1 > trials.jsonl
  triton-tune --use triton-pins.json -- python train.py
  triton-tune --emit python=tuned.py --html tuned.html -- pytest bench";

/// Tune the Triton kernels of an unmodified program, check every configuration, and pin the winners.
///
/// Runs the program once, with its output on stderr, and then tries each @triton.autotune kernel on copies of its
/// arguments. Prints a record for each kernel, key and configuration.
#[derive(clap::Parser)]
#[command(name = "triton-tune", version, after_help = EXAMPLES)]
pub struct Args {
    /// Keep the winners in this file, and tune only what it lacks
    #[arg(long, value_name = "FILE", default_value = "triton-pins.json")]
    pub(crate) pins: PathBuf,

    /// Tune nothing: run the program with the winners in this file
    #[arg(long = "use", value_name = "FILE")]
    #[arg(conflicts_with_all = ["pins", "emit", "jobs", "budget", "max_time", "timeout", "html", "skip", "absolute"])]
    pub(crate) used: Option<PathBuf>,

    /// Write a module that applies the winners when it is imported, and needs no gpupipe
    #[arg(long, value_name = "python=FILE", value_parser = cli::values::with_paths(python_file))]
    pub(crate) emit: Option<PathBuf>,

    /// How many configurations are compiled at once [default: the cores]
    #[arg(short, long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub(crate) jobs: Option<u16>,

    /// The most configurations to try for each kernel and key; a longer list is searched. Two are always compared
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = value_parser!(u32).range(1..))]
    budget: u32,

    /// After this many seconds of trials, try only three configurations for each key that is left
    #[arg(long, value_name = "SECS", value_parser = cli::values::seconds)]
    pub(crate) max_time: Option<Duration>,

    /// Take a launch for hung after this many seconds at the latest
    #[arg(long, value_name = "SECS", default_value = "60", value_parser = cli::values::seconds)]
    pub(crate) timeout: Duration,

    /// Leave this kernel to Triton's own tuning
    #[arg(long, value_name = "KERNEL")]
    pub(crate) skip: Vec<String>,

    /// Take floats that differ by at most this for equal, as sums need that cancel to nearly 0
    #[arg(long = "absolute-tolerance", value_name = "NUMBER", default_value_t = 0.0, value_parser = tolerance)]
    pub(crate) absolute: f64,

    /// Write a page with each kernel's gain and its bad configurations
    #[arg(long, value_name = "FILE")]
    pub(crate) html: Option<PathBuf>,

    /// The program, which needs its own PyTorch and Triton
    #[arg(last = true, required = true)]
    pub(crate) command: Vec<OsString>,
}

impl Args {
    pub(crate) fn budget(&self) -> usize {
        self.budget.max(2) as usize
    }

    pub(crate) fn jobs(&self) -> usize {
        self.jobs.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from)
    }
}
