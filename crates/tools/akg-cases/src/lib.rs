//! `akg-cases`: a drop-in for AKG's py_benchmark.py.
//!
//! `args` takes that script's command line, and `kernels` turns it into kernel-run's. `folder` keeps the run's
//! journals, `pools` runs the cases on their devices, and `verdicts` prints their records as that script would.

mod args;
mod folder;
mod kernels;
mod pools;
mod verdicts;

use std::fs;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use cli::Exit;
use cli::paths::{from_text, to_text};

use args::Args;
use folder::{Folder, Scratch};
use kernels::Kernels;
use verdicts::Verdicts;

/// A dynamic case has its shapes in a file with this ending, which is no case itself.
const STATIC_ENDING: &str = "_static.info";

/// Runs the tool.
pub fn main() -> ExitCode {
    cli::main_from(args::with_long_names(), run)
}

fn run(args: Args) -> Result<Exit> {
    let args = args.without_empty_values();
    let cases = match (&args.dir, &args.file) {
        (Some(dir), _) => cases_in(dir)?,
        (None, Some(file)) if args.ci_test && file.ends_with(STATIC_ENDING) => {
            verdicts::say("Skip static info\nprecision correct")?;
            return Ok(Exit::Good);
        }
        (None, file) => vec![file.clone().context("give --file or --dir (see --help)")?],
    };
    let kernels = Kernels::new(&args)?;
    let scratch = Scratch::new()?;
    let listed = pools::list(&cases, &kernels, &scratch)?;
    let folder = Folder::begin(&args, &kernels, &cases, &scratch)?;
    let mut verdicts = Verdicts::new(&args, listed.len())?;
    let pools =
        pools::Pools { args: &args, kernels: &kernels, journals: &folder.path, scratch: scratch.path() };
    let outcome = pools.run_all(&listed, &mut verdicts);
    // Timing without a check is what `-- --no-check` asks for, but a CI test must check something.
    let has_result = verdicts.correct > 0 || (verdicts.unchecked > 0 && !args.ci_test);
    let failed = verdicts.finish();
    if args.dir.is_some() {
        verdicts::say(&format!("Finish profiling, total file {}", cases.len()))?;
    }
    outcome?;
    if failed > 0 {
        scratch.check_room()?;
        return Ok(Exit::Bad);
    }
    ensure!(has_result, "no kernel was checked, so the run is no success");
    if args.stops_at_failure() {
        verdicts::say("dir test success")?;
    }
    Ok(Exit::Good)
}

fn cases_in(dir: &str) -> Result<Vec<String>> {
    let mut cases = Vec::new();
    for entry in fs::read_dir(from_text(dir)).with_context(|| format!("cannot read the folder {dir}"))? {
        let name = to_text(entry?.file_name());
        if name.ends_with(".info") && !name.ends_with(STATIC_ENDING) && !name.starts_with('.') {
            cases.push(format!("{}/{name}", dir.strip_suffix('/').unwrap_or(dir)));
        }
    }
    ensure!(!cases.is_empty(), "there is no .info case in {dir}");
    cases.sort();
    Ok(cases)
}

/// The value of an environment variable, unless it is unset or empty.
fn variable(name: &str) -> Option<String> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(to_text)
}
