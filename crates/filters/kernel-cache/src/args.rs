//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use compile::{Compiler, Request};

use crate::request;

const EXAMPLES: &str = "\
Exit status: 0 if all compiled; 1 if any did not; 2 if kernel-cache could not do its work.

Examples:
  kernel-cache -D TILE=32 -I include -o gemm.so gemm.c -- -O3 -march=native
  kernel-cache --compiler nvrtc --arch sm_90 --name 'scale<float, 4>' scale.cu -- --use_fast_math
  printf '{\"source\":\"gemm.cu\",\"defines\":{\"TILE\":%d}}\\n' 16 32 64 | \\
      kernel-cache --compiler hiprtc --arch gfx942";

fn after_help() -> String {
    format!(
        "Environment: KERNEL_CACHE_DIR (the store), KERNEL_CACHE_SIZE (5G), KERNEL_CACHE_GRACE (60 seconds),\n\
         KERNEL_CACHE_BYPASS, KERNEL_CACHE_SHARED; {}.\n\n{EXAMPLES}",
        Compiler::VARIABLES
    )
}

/// Compile a kernel unless it is cached, and print a record with the artefact's path.
///
/// Without SOURCE, each record on stdin is a request, with the fields "source" and optionally "compiler",
/// "arch", "defines", "include_dirs", "options", "names" and "output". The flags are their defaults.
/// Lists are JSON arrays or shell words, and add to the flags; "defines" may be an object. Other fields are
/// copied to the answer.
#[derive(clap::Parser)]
#[command(name = "kernel-cache", version, after_help = after_help())]
#[command(group = clap::ArgGroup::new("upkeep").multiple(true).conflicts_with_all(["source", "no_cache"]))]
pub struct Args {
    /// The compiler to use
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    compiler: Compiler,

    /// The architecture to compile for, such as sm_90 or gfx942. Name it in loops, since asking the GPU
    /// takes far longer than a hit [default: the leased GPU's; for cc, the compiler's own]
    #[arg(long)]
    arch: Option<String>,

    /// Define a macro
    #[arg(short = 'D', long = "define", value_name = "K[=V]")]
    defines: Vec<String>,

    /// Look for headers in this folder
    #[arg(short = 'I', long = "include-dir", value_name = "DIR")]
    include_dirs: Vec<PathBuf>,

    /// Instantiate this kernel and give its lowered name in "symbols" (run-time compilers only)
    #[arg(long = "name", value_name = "EXPRESSION")]
    names: Vec<String>,

    /// Copy the artefact to this file, which eviction leaves alone
    #[arg(short, long, value_name = "FILE", requires = "source")]
    pub(crate) output: Option<PathBuf>,

    /// Write what is compiled (command, defines and source) to a file in this folder, given as "dump"
    #[arg(long, value_name = "DIR")]
    pub(crate) dump: Option<PathBuf>,

    /// Compile without reading or writing the store
    #[arg(long)]
    pub(crate) no_cache: bool,

    /// Stop a compiler after this many seconds
    #[arg(long, value_name = "SECS", value_parser = cli::values::seconds)]
    timeout: Option<Duration>,

    /// Serve this many requests at once [default: one per core]
    #[arg(short, long, value_name = "N")]
    pub(crate) jobs: Option<NonZeroUsize>,

    /// Evict the least recently used results above this size [default: $KERNEL_CACHE_SIZE, else 5G]
    #[arg(long, value_name = "SIZE", value_parser = cli::values::size)]
    pub(crate) max_size: Option<u64>,

    /// Print a record with the store's hits, misses and size
    #[arg(long, group = "upkeep")]
    pub(crate) stats: bool,

    /// Evict down to the size limit now
    #[arg(long, group = "upkeep")]
    pub(crate) trim: bool,

    /// Empty the store and reset its statistics
    #[arg(long, group = "upkeep")]
    pub(crate) clear: bool,

    /// Remove the result with this key, such as one that a driver refuses to load
    #[arg(long, value_name = "KEY", group = "upkeep")]
    pub(crate) discard: Vec<String>,

    /// The kernel's source file
    pub(crate) source: Option<PathBuf>,

    /// Options for the compiler
    #[arg(last = true, value_parser = cli::values::with_paths(cli::values::text))]
    options: Vec<String>,
}

impl Args {
    pub(crate) fn request(&self) -> Request {
        Request {
            compiler: self.compiler,
            source: self.source.clone().filter(|source| source != "-").unwrap_or_default(),
            arch: self.arch.clone(),
            defines: self.defines.iter().map(|text| request::define(text)).collect(),
            include_dirs: self.include_dirs.clone(),
            options: self.options.clone(),
            names: self.names.clone(),
            timeout: self.timeout,
        }
    }
}
