//! The command line, which is py_benchmark.py's with a few more options.

use std::env;
use std::ffi::OsString;

use clap::builder::{BoolishValueParser, PossibleValue};
use clap::{ArgAction, value_parser};
use cli::paths::{from_text, to_text};
use cli::values::with_paths;

const EXAMPLES: &str = "\
GPU_POOL_DEVICES chooses the devices. Exit status: 0 all well, 1 a case failed, 2 the job could not be done.

Examples:
  akg-cases -d cases -t 8 -ci 1
  akg-cases -f Fused_Add_Mul.info -e gpu -tr 100 --compile akg-compile-classic";

/// py_benchmark.py's options with one dash and several letters, which clap cannot parse.
const LONG_NAMES: [(&str, &str); 7] = [
    ("-tr", "--prof_trails"),
    ("-ci", "--ci_test"),
    ("-dump", "--dump_ir"),
    ("-time", "--mlir_timing"),
    ("-repo", "--repo_path"),
    ("-af", "--akg_fusion"),
    ("-ol", "--opt-level"),
];

/// Compile, check and time AKG's .info cases, as py_benchmark.py does.
#[derive(clap::Parser)]
#[command(name = "akg-cases", version, after_help = EXAMPLES, infer_long_args = true, args_override_self = true)]
pub struct Args {
    /// Run one case
    #[arg(short, long, value_parser = with_paths(path))]
    pub file: Option<String>,

    /// Run each DIR/*.info but *_static.info
    #[arg(short, long, value_parser = with_paths(path))]
    pub dir: Option<String>,

    /// The kind of device to run on [default: each case's own]
    #[arg(short = 'e', long, value_name = "NAME", value_parser = ["cpu".into(), "gpu".into(), "ascend".into(), PossibleValue::new("").hide(true)])]
    pub backend: Option<String>,

    /// After the check, time N launches (also -tr)
    #[arg(long = "prof_trails", value_name = "N", default_value_t = 0, value_parser = value_parser!(u32).range(..10_000_000))]
    pub samples: u32,

    /// Run N cases at once on the CPU, and on each GPU unless they are timed
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=1024))]
    pub threads: u16,

    /// Stop at the first failure, and print "dir test success" if there is none (also -ci)
    #[arg(long = "ci_test", value_name = "1", value_parser = switch, action = ArgAction::Set, default_value = "", hide_default_value = true)]
    pub ci_test: bool,

    /// Print "profiling  K" for each case
    #[arg(short, long, value_name = "1", value_parser = switch, action = ArgAction::Set, default_value = "", hide_default_value = true)]
    pub profiling: bool,

    /// Leave nothing in $KERNEL_META_DIR, which by default is ./akg_kernel_meta
    #[arg(short, long = "clear_tmp", value_name = "1", value_parser = switch, action = ArgAction::Set, default_value = "", hide_default_value = true)]
    pub clear_tmp: bool,

    /// Run $KERNEL_META_DIR/K_custom.so
    #[arg(short, long = "replace_dso", value_name = "1", value_parser = switch, action = ArgAction::Set, default_value = "", hide_default_value = true)]
    pub replace_dso: bool,

    /// Keep the IR after each pass (also -dump)
    #[arg(long = "dump_ir", value_name = "1", value_parser = switch, action = ArgAction::Set, default_value = "", hide_default_value = true)]
    pub dump_ir: bool,

    /// Have akg-opt time its passes (also -time)
    #[arg(long = "mlir_timing", value_name = "1", value_parser = switch, action = ArgAction::Set, default_value = "", hide_default_value = true)]
    pub mlir_timing: bool,

    /// The GPU tiling file (also -repo)
    #[arg(long = "repo_path", value_name = "FILE", value_parser = with_paths(path))]
    pub repo_path: Option<String>,

    /// Fuse loops on Ascend (also -af)
    #[arg(long = "akg_fusion", alias = "a", value_name = "BOOL", value_parser = BoolishValueParser::new(), action = ArgAction::Set, default_value = "true", hide_possible_values = true)]
    pub akg_fusion: bool,

    /// akg-opt's level of optimisation on Ascend (also -ol) [default: 2]
    #[arg(short = 'O', long, value_name = "N", value_parser = value_parser!(u8).range(..=9))]
    pub opt_level: Option<u8>,

    /// The Ascend chip to compile for [default: the device's]
    #[arg(long, value_name = "NAME")]
    pub arch: Option<String>,

    /// The one Ascend device to use, as $DEVICE_ID
    #[arg(long, value_name = "N")]
    pub device_id: Option<u32>,

    /// The compiler's back end on Ascend
    #[arg(long, value_name = "NAME", value_parser = ["bisheng"])]
    ascend_backend: Option<String>,

    /// The compiler [default: akg-compile-mlir; without akg-opt, NAME.c beside the case]
    #[arg(long, value_name = "COMMAND", value_parser = with_paths(path), conflicts_with = "prebuilt")]
    pub compile: Option<String>,

    /// Compile nothing: run NAME.c beside the case, or the kernel in $KERNEL_META_DIR
    #[arg(long)]
    pub prebuilt: bool,

    /// Also write a record for each case; an earlier FILE moves to the folder .previous
    #[arg(long, value_name = "FILE", value_parser = with_paths(path))]
    pub records: Option<String>,

    /// Go on with the last run of this command in this folder
    #[arg(long)]
    pub resume: bool,

    /// Run GPU cases on N GPUs of a Slurm cluster; GPU_POOL_SRUN_ARGS holds srun's options
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=4096))]
    pub slurm: Option<u16>,

    /// Options for kernel-run, such as --akg-rule, --seed or --tiles
    #[arg(last = true, value_name = "KERNEL-RUN-OPTION", value_parser = with_paths(cli::values::text))]
    pub kernel_run_options: Vec<String>,
}

impl Args {
    /// As in py_benchmark.py, an option with an empty value counts as not given.
    pub fn without_empty_values(mut self) -> Self {
        for value in [
            &mut self.file,
            &mut self.dir,
            &mut self.backend,
            &mut self.repo_path,
            &mut self.arch,
            &mut self.compile,
            &mut self.records,
        ] {
            value.take_if(|text| text.is_empty());
        }
        self
    }

    /// Whether the run is py_benchmark.py's "dir test".
    pub fn stops_at_failure(&self) -> bool {
        self.ci_test && self.dir.is_some()
    }
}

/// As in py_benchmark.py, any value that is not empty turns a switch on, even `False`.
fn switch(text: &str) -> Result<bool, String> {
    Ok(!text.is_empty())
}

/// Reads a leading `~/` as the home folder, which a shell does not do in `--dir=~/x`.
fn path(text: &str) -> Result<String, String> {
    Ok(match (text.strip_prefix("~/"), crate::variable("HOME")) {
        (Some(rest), Some(home)) => format!("{home}/{rest}"),
        _ => text.to_owned(),
    })
}

/// The command line, with long names in place of those in [`LONG_NAMES`].
pub fn with_long_names() -> Vec<OsString> {
    let mut words: Vec<OsString> = env::args_os().collect();
    for word in words.iter_mut().skip(1).take_while(|word| *word != "--") {
        if let Some(long) = long_form(&to_text(&*word)) {
            *word = from_text(&long).into();
        }
    }
    words
}

/// The long form of a word such as `-tr`, `-tr=100` or `-tr100`.
fn long_form(word: &str) -> Option<String> {
    LONG_NAMES.iter().find_map(|(short, long)| match word.strip_prefix(short)? {
        rest if rest.is_empty() || rest.starts_with('=') => Some(format!("{long}{rest}")),
        rest if rest.bytes().all(|byte| byte.is_ascii_digit()) => Some(format!("{long}={rest}")),
        _ => None,
    })
}
