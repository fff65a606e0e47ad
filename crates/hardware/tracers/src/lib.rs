//! Has a vendor's tracer record what a command does on the GPU.
//!
//! A [`Tracer`] gives the command to run in its place, and afterwards reads what that left in a temporary folder
//! as a [`Trace`]. `nvidia` has the driver load the `injected` library, and `processes` joins what that wrote;
//! `amd` drives rocprofv3, and `census` notices the processes that it loses.

mod amd;
mod census;
mod folder;
mod nvidia;
mod outcome;
mod peak;
mod processes;
mod roctx;
mod versions;

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail};
use devices::Kind;
use tempfile::TempDir;

use census::Census;
pub use outcome::Trace;

/// The variable that says whose tracer to use, where the machine leaves a doubt.
const KIND_VARIABLE: &str = "KERNEL_TRACE_KIND";

/// The tracing of one run.
pub struct Tracer {
    vendor: Vendor,
    range: Option<String>,
    folder: TempDir,
}

enum Vendor {
    Nvidia,
    Amd(Census),
}

impl Tracer {
    /// Prepares to trace all launches, or those that are made inside the range of this name.
    pub fn new(range: Option<&str>) -> Result<Self> {
        let (vendor, folder) = match kind_to_trace()? {
            Kind::Cuda => (Vendor::Nvidia, nvidia::prepare(range)?),
            Kind::Rocm => {
                let folder = folder::temporary()?;
                (Vendor::Amd(Census::start("/".into(), folder.path())), folder)
            }
            other => bail!("kernels on {other} devices cannot be traced"),
        };
        Ok(Self { vendor, range: range.map(str::to_owned), folder })
    }

    /// The command that runs `program` under the tracer.
    pub fn command(&self, program: &OsString, arguments: &[OsString]) -> Result<Command> {
        let (folder, has_range) = (self.folder.path(), self.range.is_some());
        let mut command = match self.vendor {
            Vendor::Nvidia => nvidia::command(program, folder, has_range),
            Vendor::Amd(_) => amd::command(program, folder, has_range)?,
        };
        command.args(arguments);
        Ok(command)
    }

    /// What was traced, once the command has ended. `outlived` has the processes that were then still running.
    /// The error says that tracing could not be set up.
    pub fn finish(self, outlived: &[u32]) -> Result<Trace> {
        let (folder, range) = (self.folder.path(), self.range.as_deref());
        match self.vendor {
            Vendor::Nvidia => nvidia::read(folder, range, outlived),
            Vendor::Amd(census) => amd::read(folder, range, outlived, &census.finish()),
        }
    }
}

/// The kind that the user or a lease names, or else the one whose driver or tracer is here. The vendors' listing
/// tools would take longer than tracing may add.
fn kind_to_trace() -> Result<Kind> {
    if let Some(name) = env::var_os(KIND_VARIABLE).filter(|name| !name.is_empty()) {
        return name.to_string_lossy().parse().map_err(|cause: String| anyhow!(cause)).context(KIND_VARIABLE);
    }
    if let Some(kind) = devices::leased_label().map(|label| label.kind()).filter(|&kind| kind != Kind::Cpu) {
        return Ok(kind);
    }
    let is_amd =
        !Path::new("/dev/nvidiactl").exists() && (Path::new("/dev/kfd").exists() || amd::is_on_path());
    Ok(if is_amd { Kind::Rocm } else { Kind::Cuda })
}
