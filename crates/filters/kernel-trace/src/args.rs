//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;

const EXAMPLES: &str = "\
Exit status: 0 if the program succeeded and the trace is whole; otherwise 1, with records that say
why; 2 if tracing cannot be set up.

Examples:
  kernel-trace -- python train.py | csv-merge --columns launches,total_ms,part
  kernel-trace --range step -o new.jsonl -- ./solver --size 4096";

/// Run an unmodified program, and print where its time on the GPU went.
///
/// There is a record for each kernel and launch geometry, and for each kind of copy. Three more have the
/// parts "job" (the steady time with its idle gaps), "busy" (the time in which anything ran) and "gpu" (the
/// sum of the kernels). Child processes are traced too. The program's own stdout goes to stderr.
#[derive(clap::Parser)]
#[command(name = "kernel-trace", version, after_help = EXAMPLES)]
pub struct Args {
    /// Keep only the work that is launched inside the NVTX or ROCTx range of this name
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    pub(crate) range: Option<String>,

    /// Write the records to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,

    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    pub(crate) command: Vec<OsString>,
}
