//! Tracing on AMD GPUs: rocprofv3 runs the program, and each process writes tables as it exits.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};
use input::Input;
use trace::rocprof::Reader;

use crate::folder;
use crate::outcome::Trace;
use crate::roctx::Calls;

const PROGRAM: &str = "rocprofv3";
/// rocprofv3 sets this for the program that it runs.
const TOOLS_VARIABLE: &str = "ROCP_TOOL_LIBRARIES";
const KERNELS: &str = "_kernel_trace.csv";
const MARKERS: &str = "_marker_api_trace.csv";
const CALLS: &str = "_hip_api_trace.csv";

pub fn is_on_path() -> bool {
    child::is_runnable(Path::new(PROGRAM))
}

pub fn command(program: &OsStr, folder: &Path, has_range: bool) -> Result<Command> {
    if let Some(other) = env::var_os(TOOLS_VARIABLE).filter(|paths| !paths.is_empty()) {
        bail!("another profiler is in use, and only one can be: {TOOLS_VARIABLE} is {}", other.display());
    }
    let mut command = Command::new(locate()?);
    command.arg("--kernel-trace");
    if has_range {
        // Only the runtime's calls tell when a kernel was launched.
        command.args(["--marker-trace", "--hip-runtime-trace"]);
    }
    command.args(["--output-format", "csv", "--output-directory"]).arg(folder);
    command.args(["--output-file", "%pid%", "--"]).arg(program);
    Ok(command)
}

fn locate() -> Result<PathBuf> {
    if is_on_path() {
        return Ok(PROGRAM.into());
    }
    let folder = PathBuf::from(env::var_os("ROCM_PATH").unwrap_or_else(|| "/opt/rocm".into())).join("bin");
    if !child::is_executable(&folder.join(PROGRAM)) {
        bail!("cannot trace: {PROGRAM} is neither on the PATH nor in {}", folder.display());
    }
    Ok(folder.join(PROGRAM))
}

/// Joins the tables of all processes.
pub fn read(folder: &Path, range: Option<&str>, outlived: &[u32]) -> Result<Trace> {
    let (mut trace, mut saw_range) = (Trace::default(), false);
    // Nothing tells whether such a process had used the GPU.
    for &pid in outlived {
        trace.add_outlived(pid);
    }
    let paths = folder::files(folder, KERNELS)?;
    if paths.is_empty() {
        trace.add_gap(format!(
            "{PROGRAM} listed no kernel: none was launched, or the program did not exit normally"
        ));
    }
    for path in paths {
        match add_process(&path, range, &mut trace) {
            Ok(has_range) => saw_range |= has_range,
            Err(error) => trace.add_gap(format!("cannot read what {PROGRAM} wrote: {error:#}")),
        }
    }
    trace.explain_if_empty(range, saw_range);
    Ok(trace)
}

/// Adds the launches in the table at `path`, and says whether the range occurred in their process.
fn add_process(path: &Path, range: Option<&str>, trace: &mut Trace) -> Result<bool> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let process = name.trim_end_matches(KERNELS);
    let mut calls = None;
    if let Some(range) = range {
        let table = |ending| path.with_file_name(format!("{process}{ending}"));
        calls = Calls::read(&table(MARKERS), &table(CALLS), range)?;
        if calls.is_none() {
            return Ok(false);
        }
    }
    let (mut untimed, mut unplaced) = (0, 0);
    let mut reader = Reader::new(Input::open(path)?);
    while let Some(launch) = reader.read()? {
        let is_inside = match &calls {
            Some(calls) => launch.correlation_id.and_then(|id| calls.is_inside(id)),
            None => Some(true),
        };
        match is_inside {
            None => unplaced += 1,
            Some(false) => {}
            Some(true) if launch.start_ns == 0 => untimed += 1,
            Some(true) => trace.totals.add(&launch.kernel, launch.geometry, launch.nanoseconds()),
        }
    }
    if untimed > 0 {
        trace.add_gap(format!("process {process} had {untimed} kernels without timestamps"));
    }
    if unplaced > 0 {
        trace.add_gap(format!("process {process} had {unplaced} kernels whose launch was not seen"));
    }
    Ok(calls.is_some())
}
