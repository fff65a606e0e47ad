//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use devices::Kind;

const EXAMPLES: &str = "\
Standard input, unless it is a terminal, gives more work: a line is the path of a case, or a JSON
object of defines, for which each CASE (or the object's own \"case\") is run.

Exit status: 0; 1 if a kernel is wrong, fails, crashes or hangs; 2 if a case could not be read, a
device could not be opened, or the machine is in trouble, as with a full disk.

Examples:
  kernel-run examples/matmul/matmul.toml
  kernel-run --device cuda -D BLOCK_WIDTH=64 --cold examples/stencil/stencil.toml
  ls cases/*.toml | gpu-pool --repeat 5 -- kernel-run | csv-merge > new.csv
  tune-search examples/matmul/gpu-space.toml --serve --jobs 8 -- \\
      kernel-run --serve examples/matmul/matmul.toml";

/// Compile, launch, check and time a kernel, and print a record for each case.
#[derive(clap::Parser)]
#[command(name = "kernel-run", version, after_help = EXAMPLES)]
pub struct Args {
    /// The kind of device to run on; Ascend runs only AKG cases
    /// [default: the leased kind of device, else a GPU, else the CPU]
    #[arg(long, value_parser = kind_parser())]
    pub device: Option<Kind>,

    /// Override a define
    #[arg(short = 'D', long = "define", value_name = "K=V", value_parser = cli::values::pair)]
    pub defines: Vec<(String, String)>,

    /// The kernel to check, as source or compiled, instead of the case's own; {op} stands for an AKG case's name
    #[arg(long, value_name = "FILE")]
    pub kernel: Option<PathBuf>,

    /// Answer each line of standard input with one record, and keep the device, inputs and reference
    #[arg(long, conflicts_with_all = ["dump", "prepare"])]
    pub serve: bool,

    /// Read the inputs from input_N.npy in this folder; N counts the buffers that have content, from 0
    #[arg(long, value_name = "DIR", help_heading = "Checking")]
    pub inputs: Option<PathBuf>,

    /// Write input_N.npy, output_N.npy and expected_N.npy to this folder; with several cases, to a
    /// subfolder each. bfloat16 is written as float32
    #[arg(long, value_name = "DIR", help_heading = "Checking")]
    pub dump: Option<PathBuf>,

    /// Seed for the random inputs
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Checking")]
    pub seed: u64,

    /// Compute only the expected results, for --dump
    #[arg(long, conflicts_with_all = ["kernel", "no_check"], help_heading = "Checking")]
    pub reference: bool,

    /// Time a kernel for which no correct result is known; writes out of bounds are still caught
    #[arg(long, help_heading = "Checking")]
    pub no_check: bool,

    /// The longest that one launch may take; a compile may take 600 seconds, or this if it is more
    #[arg(long, value_name = "SECS", default_value = "60", value_parser = cli::values::seconds)]
    pub timeout: Duration,

    /// Refuse a case whose tensors take more than this many GiB
    #[arg(long, value_name = "GIB", default_value_t = 8.0, value_parser = positive)]
    pub max_memory: f64,

    /// Compile an AKG case with this shell command
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["kernel", "reference"], help_heading = "AKG cases")]
    pub compile: Option<String>,

    /// Copy the files that --compile made to this folder
    #[arg(long, value_name = "DIR", requires = "compile", help_heading = "AKG cases")]
    pub keep: Option<PathBuf>,

    /// The tile sizes of a dynamic GPU kernel, in the order of argIndex and without the negated ones
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(1..), help_heading = "AKG cases")]
    pub tiles: Vec<u32>,

    /// Run nothing, and print each case's kernel name and kind of device
    #[arg(long, conflicts_with = "reference", help_heading = "AKG cases")]
    pub list: bool,

    /// Open no device: compile for these architectures, compute the references, and pass each case on
    #[arg(long, value_name = "ARCH,...", num_args = 0..=1, require_equals = true, value_delimiter = ',', conflicts_with_all = ["list", "reference", "dump"], help_heading = "AKG cases")]
    pub prepare: Option<Vec<String>>,

    /// The folder in which --prepare leaves reference results, and from which a run takes them
    #[arg(long, value_name = "DIR", env = "KERNEL_RUN_PREPARED", help_heading = "AKG cases")]
    pub prepared: Option<PathBuf>,

    /// Check on at most N sets of inputs, starting with those most likely to show an error
    #[arg(long, value_name = "N", default_value_t = 12, value_parser = clap::value_parser!(u8).range(1..), help_heading = "AKG cases")]
    pub rounds: u8,

    /// Allow this many times the usual rounding error, for hardware with coarse approximations
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = positive, help_heading = "AKG cases")]
    pub looseness: f64,

    /// Use AKG's own inputs and tolerances, which pass many wrong kernels
    #[arg(long, conflicts_with_all = ["rounds", "looseness"], help_heading = "AKG cases")]
    pub akg_rule: bool,

    #[command(flatten)]
    pub sampling: Sampling,

    /// TOML descriptions and AKG .info files [default: those named on standard input]
    #[arg(value_name = "CASE")]
    pub cases: Vec<PathBuf>,

    #[arg(long, hide = true)]
    pub worker: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Timing")]
pub struct Sampling {
    /// Time exactly N launches; with 0, check the kernel without timing it
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=10_000_000))]
    pub samples: Option<u32>,

    /// Launch for this long before timing begins [default: until the times stop falling]
    #[arg(long, value_name = "SECS", value_parser = seconds_from_zero)]
    pub warm_up: Option<Duration>,

    /// Stop timing once the median is known to this many percent
    #[arg(long, value_name = "PCT", default_value_t = 0.5, value_parser = positive)]
    pub precision: f64,

    /// Time launches for at least this long; under --serve, where other workers wait, 0.01 unless given
    #[arg(long, value_name = "SECS", default_value = "0.1", default_value_if("serve", "true", "0.01"), value_parser = cli::values::seconds)]
    pub min_time: Duration,

    /// Stop timing after this long, even if the median is not yet stable
    #[arg(long, value_name = "SECS", default_value = "2", value_parser = cli::values::seconds)]
    pub max_time: Duration,

    /// Empty the last-level cache before each timed launch
    #[arg(long)]
    pub cold: bool,
}

fn kind_parser() -> impl TypedValueParser<Value = Kind> {
    PossibleValuesParser::new(Kind::ALL.iter().map(|kind| kind.name())).try_map(|name| name.parse::<Kind>())
}

fn seconds_from_zero(text: &str) -> Result<Duration, String> {
    if text.parse() == Ok(0.0) {
        return Ok(Duration::ZERO);
    }
    cli::values::seconds(text).map_err(|cause| cause.to_string())
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|number: &f64| number.is_finite() && *number > 0.0)
        .ok_or("expected a number above 0")
}
