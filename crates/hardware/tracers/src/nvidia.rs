//! Tracing on NVIDIA GPUs: the driver loads the `injected` library into each process that starts CUDA.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use injected::{EVENTS_EXTENSION, RANGE_FILE, REPORT_EXTENSION, Report};
use tempfile::TempDir;

use crate::folder;
use crate::outcome::Trace;
use crate::processes::Processes;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/injected.so"));
const LIBRARY_FILE: &str = "libkernel-trace.so";

/// The variables that name a library for the driver to load, and for NVTX if there is a range.
fn variables(has_range: bool) -> &'static [&'static str] {
    if has_range { &["CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH"] } else { &["CUDA_INJECTION64_PATH"] }
}

/// A folder with the library and what it needs to know.
pub fn prepare(range: Option<&str>) -> Result<TempDir> {
    for name in variables(range.is_some()) {
        if let Some(other) = env::var_os(name).filter(|path| !path.is_empty()) {
            bail!("another profiler is in use, and only one can be: {name} is {}", other.display());
        }
    }
    let folder = folder::temporary_for_library()?;
    let write = |name: &str, content: &[u8]| {
        let path = folder.path().join(name);
        fs::write(&path, content).with_context(|| format!("cannot write {}", path.display()))
    };
    write(LIBRARY_FILE, LIBRARY)?;
    if let Some(name) = range {
        write(RANGE_FILE, name.as_bytes())?;
    }
    Ok(folder)
}

pub fn command(program: &OsStr, folder: &Path, has_range: bool) -> Command {
    let mut command = Command::new(program);
    for name in variables(has_range) {
        command.env(name, folder.join(LIBRARY_FILE));
    }
    command
}

/// Joins the reports of all processes.
pub fn read(folder: &Path, range: Option<&str>, outlived: &[u32]) -> Result<Trace> {
    let (mut trace, mut saw_range) = (Trace::default(), false);
    let mut processes = Processes::default();
    let paths = folder::files(folder, REPORT_EXTENSION)?;
    if paths.is_empty() {
        trace.add_gap(
            "no kernel was seen: no process started CUDA, or another profiler took the tracer's place",
        );
    }
    for path in paths {
        let text = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let Some(report) = Report::parse(&text) else {
            trace.add_gap(
                "a process started CUDA but wrote no report: it was killed at once, or the disk is full",
            );
            continue;
        };
        if let Some(reason) = &report.setup_error {
            bail!("cannot trace: {reason}");
        }
        saw_range |= report.saw_range;
        add_gaps(&report, outlived, &mut trace);
        if let Err(error) =
            processes.add(&report, &path.with_extension(EVENTS_EXTENSION), &mut trace.timeline)
        {
            trace.add_gap(format!("cannot read the records of process {}: {error}", report.pid));
        }
    }
    trace.timeline.facts = processes.facts();
    trace.explain_if_empty(range, saw_range);
    Ok(trace)
}

fn add_gaps(report: &Report, outlived: &[u32], trace: &mut Trace) {
    let pid = report.pid;
    if outlived.contains(&pid) {
        trace.add_outlived(pid);
    } else if !report.is_finished {
        trace.add_gap(format!(
            "process {pid} ended before its last kernels were collected: by a signal, exec or a direct _exit"
        ));
    }
    for gap in &report.gaps {
        trace.add_gap(format!("process {pid} {gap}"));
    }
}
