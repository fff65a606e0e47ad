//! NVRTC and hiprtc, from our side. They run in a child, `rtc`, since they can crash and cannot be stopped.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};

use super::depfile::read_depfile;
use super::plan::{Compiled, Plan, source_text};
use super::process;
use super::rtc::{self, Answer, Job};
use crate::artifact::{Failure, Outcome};
use crate::request::{Compiler, Request};
use crate::store::Notes;
use crate::trouble;

const TUNABLES_VARIABLE: &str = "GLIBC_TUNABLES";
/// Makes the C library take memory in large steps of huge pages. A short compile spends a tenth of its time on
/// touching small ones.
const HEAP_OF_HUGE_PAGES: &str = "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x4000000";

pub fn source_folder(source: &Path) -> &Path {
    source.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Our own arguments, which the user's can override.
pub fn arguments(request: &Request) -> Vec<OsString> {
    if request.compiler == Compiler::Nvrtc {
        return vec!["--ptxas-options=-v".into()];
    }
    // hiprtc compiles a copy of the source in a folder of its own.
    let beside = ["-I".as_ref(), source_folder(&request.source).as_os_str()].into_iter().collect();
    vec!["-Rpass-analysis=kernel-resource-usage".into(), beside]
}

pub fn run(plan: &Plan<'_>, output: &Path, scratch: &Path) -> Result<Outcome<Compiled>> {
    let (request, is_nvrtc) = (plan.request, plan.request.compiler == Compiler::Nvrtc);
    let mut options = plan.all_arguments();
    for folder in &plan.tool.toolkit_headers {
        options.push(["-I".as_ref(), folder.as_os_str()].into_iter().collect());
    }
    let job = Job {
        is_nvrtc,
        library: plan.tool.command[0].clone(),
        name: if is_nvrtc { request.source.clone().into() } else { "kernel.hip".into() },
        text: source_text(&request.source)?,
        options,
        names: request.names.clone(),
        output: output.into(),
    };
    if job.text.contains(&0) {
        let reason = format!("{} has NUL bytes; if it is UTF-16, save it as UTF-8", request.source.display());
        return Ok(Err(Failure { reason, log: String::new() }));
    }
    fs::write(scratch.join(rtc::JOB), postcard::to_stdvec(&job)?).map_err(trouble::in_temporary_folder)?;
    // Unlike the program's path, this still works after an upgrade has replaced the file.
    let mut command = Command::new("/proc/self/exe");
    // The user's own settings come later, and so count.
    let tunables = format!("{HEAP_OF_HUGE_PAGES}:{}", std::env::var(TUNABLES_VARIABLE).unwrap_or_default());
    command.arg(rtc::FLAG).arg(scratch).env(TUNABLES_VARIABLE, tunables.trim_end_matches(':'));
    let (end, printed) = process::run(command, scratch, request.timeout)?;
    let answer = fs::read(scratch.join(rtc::ANSWER)).ok().and_then(|bytes| postcard::from_bytes(&bytes).ok());
    let name = request.compiler.name();
    Ok(match answer.filter(|_| end.is_success()) {
        None => {
            let arch = plan.arch.as_deref().unwrap_or("the architecture");
            let hint = if !is_nvrtc && matches!(end, child::End::Signaled(_)) {
                format!(" (it does if it does not know {arch})")
            } else {
                String::new()
            };
            Err(Failure::new(process::complaint(name, &end) + &hint, printed))
        }
        Some(Answer::Unusable(cause)) => bail!("cannot use {}: {cause}", job.library.display()),
        Some(Answer::Failed { error, log }) => {
            let log = log + &printed;
            Err(Failure::new(format!("{name} failed"), if log.trim().is_empty() { error } else { log }))
        }
        Some(Answer::Compiled { log, symbols, libraries }) => Ok(Compiled {
            notes: Notes { log: log + &printed, symbols },
            headers: if is_nvrtc {
                read_trace(scratch)
            } else {
                read_depfile(&scratch.join(rtc::HEADERS), scratch)
            },
            libraries: libraries.into_iter().map(PathBuf::from).collect(),
            assembled: None,
        }),
    })
}

/// The headers in NVRTC's time trace. Before version 13 it has none, so an empty list proves nothing.
fn read_trace(scratch: &Path) -> Option<Vec<PathBuf>> {
    let trace = fs::read(scratch.join(rtc::HEADERS).with_extension("json")).ok()?;
    let trace: serde_json::Value = serde_json::from_str(&String::from_utf8_lossy(&trace)).ok()?;
    let events =
        trace["traceEvents"].as_array()?.iter().filter(|event| event["name"] == "Processing Header File");
    let paths = events.filter_map(|event| event["args"]["detail"].as_str());
    let headers: Vec<PathBuf> =
        paths.filter(|path| !path.ends_with("__nv_nvrtc_builtin_header.h")).map(PathBuf::from).collect();
    Some(headers).filter(|headers| !headers.is_empty())
}
