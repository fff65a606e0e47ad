//! Tracing on AMD GPUs: rocprofv3 runs the program, and each process writes tables as it exits.

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};
use input::Input;
use trace::rocprof::Reader;

use crate::outcome::Trace;
use crate::roctx::Calls;
use crate::{census, folder};

const PROGRAM: &str = "rocprofv3";
/// rocprofv3 sets this for the program that it runs.
const TOOLS_VARIABLE: &str = "ROCP_TOOL_LIBRARIES";
const KERNELS: &str = "_kernel_trace.csv";
const COPIES: &str = "_memory_copy_trace.csv";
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
    command.env(census::VARIABLE, folder).args(["--kernel-trace", "--memory-copy-trace"]);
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

/// Joins the tables of all processes. `with_queues` has those that are known to have used the GPU.
pub fn read(
    folder: &Path,
    range: Option<&str>,
    outlived: &[u32],
    with_queues: &BTreeSet<u32>,
) -> Result<Trace> {
    let (mut trace, mut saw_range) = (Trace::default(), false);
    // Nothing tells whether such a process had used the GPU.
    for &pid in outlived {
        trace.add_outlived(pid);
    }
    let tables = folder::files(folder, ".csv")?;
    let processes: BTreeSet<(u32, &Path)> =
        tables.iter().filter_map(|table| Some((pid_of(table)?, table.parent()?))).collect();
    for pid in with_queues {
        if !outlived.contains(pid) && !processes.iter().any(|(listed, _)| listed == pid) {
            trace.add_gap(format!("process {pid} used the GPU but left no table: it was forked, or killed"));
        }
    }
    if folder::files(folder, KERNELS)?.is_empty() {
        trace.add_gap(format!(
            "{PROGRAM} listed no kernel: none was launched, or the program did not exit normally"
        ));
    }
    for (pid, folder) in processes {
        match add_process(pid, folder, range, &mut trace) {
            Ok(has_range) => saw_range |= has_range,
            Err(error) => trace.add_gap(format!("cannot read what {PROGRAM} wrote: {error:#}")),
        }
    }
    // Before ROCm 6.3, rocprofv3 misses the ranges of the older of the two ROCTx libraries, which PyTorch uses.
    if let Some(name) = range.filter(|_| !saw_range && trace.flaw().is_none()) {
        trace.add_gap(format!(
            "the range \"{name}\" never occurred in a process that used the GPU (one from libroctx64 needs ROCm 6.3)"
        ));
    }
    trace.explain_if_empty(range, saw_range);
    Ok(trace)
}

/// The process that wrote a table.
fn pid_of(table: &Path) -> Option<u32> {
    table.file_name()?.to_str()?.split_once('_')?.0.parse().ok()
}

/// Adds the kernels and copies of one process, and says whether the range occurred in it.
fn add_process(pid: u32, folder: &Path, range: Option<&str>, trace: &mut Trace) -> Result<bool> {
    let table = |ending| folder.join(format!("{pid}{ending}"));
    let mut calls = None;
    if let Some(range) = range {
        calls = Calls::read(&table(MARKERS), &table(CALLS), range)?;
        if calls.is_none() {
            return Ok(false);
        }
    }
    let (mut untimed, mut unplaced) = (0, 0);
    // A table without rows is not written.
    for path in [table(KERNELS), table(COPIES)].iter().filter(|path| path.exists()) {
        let mut reader = Reader::new(Input::open(path)?);
        while let Some(launch) = reader.read()? {
            let is_inside = match &calls {
                Some(calls) => launch.correlation_id.and_then(|id| calls.is_inside(id)),
                None => Some(true),
            };
            match is_inside {
                // A copy that no call asked for is the runtime's own, and is in no range.
                None => unplaced += u64::from(launch.copy.is_none()),
                Some(false) => {}
                Some(true) if launch.start_ns == 0 => untimed += 1,
                Some(true) => trace.timeline.add(launch.activity(pid)),
            }
        }
    }
    if untimed > 0 {
        trace.add_gap(format!("process {pid} had {untimed} launches without timestamps"));
    }
    if unplaced > 0 {
        trace.add_gap(format!("process {pid} had {unplaced} kernels whose launch was not seen"));
    }
    Ok(calls.is_some())
}
