//! From a kernel's file to something that a device can load.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use compile::{Artifact, Cache, Compiler, Failure, Request};
use devices::Kind;
use records::{Record, Status};
use runtimes::Launch;

use crate::fault::Fault;
use crate::target::Target;
use crate::worker::Job;

/// The least that a compiler is given, whatever the limit on a launch.
pub const COMPILE_TIMEOUT: Duration = Duration::from_secs(600);

/// The kinds of device that a file of this name can be for.
pub fn kinds_for(path: &Path) -> &'static [Kind] {
    match extension(path).as_str() {
        "c" | "cc" | "cpp" | "cxx" | "so" => &[Kind::Cpu],
        "ptx" | "cubin" | "fatbin" => &[Kind::Cuda],
        "hip" | "hsaco" | "co" => &[Kind::Rocm],
        _ => &[Kind::Cuda, Kind::Rocm],
    }
}

pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

pub fn is_compiled(path: &Path) -> bool {
    ["so", "ptx", "cubin", "fatbin", "hsaco", "co"].contains(&extension(path).as_str())
}

/// The compiler that needs the least of a machine.
pub fn default_compiler(kind: Kind) -> Compiler {
    match kind {
        Kind::Cuda => Compiler::Nvrtc,
        Kind::Rocm => Compiler::Hiprtc,
        Kind::Cpu | Kind::Ascend => Compiler::Cc,
    }
}

/// A kernel's compiled file, which the cache keeps for as long as this lives.
pub struct Built(Option<(Cache, Artifact)>);

impl Built {
    /// Compiles `request` for `target` unless it is compiled already, and points `launch` to the result.
    pub fn new(job: &Job<'_>, target: &Target, mut request: Request, launch: &mut Launch) -> Result<Self> {
        request.source.metadata().with_context(|| format!("cannot read {}", request.source.display()))?;
        if is_compiled(&request.source) {
            launch.image = request.source;
            return Ok(Self(None));
        }
        job.enter("compiling")?;
        request.arch = request.arch.or_else(|| target.device.arch());
        request.timeout = Some(job.args.timeout.max(COMPILE_TIMEOUT));
        let cache = Cache::from_env()?;
        let artifact = cache.compile(&request)?.map_err(failed)?;
        (launch.image, launch.symbol) = (artifact.path.clone(), artifact.symbol(&launch.symbol).into());
        Ok(Self(Some((cache, artifact))))
    }

    /// Holds what a compile command made.
    pub fn of(cache: Cache, artifact: Artifact) -> Self {
        Self(Some((cache, artifact)))
    }

    pub fn describe(&self, entry: &str, record: &mut Record) {
        if let Some((_, artifact)) = &self.0 {
            record.set_flag("hit", artifact.hit);
            artifact.describe(Some(entry), record);
        }
    }

    /// Takes the file out of the cache if `error` says that the driver refused it.
    pub fn blame(&self, error: &anyhow::Error) {
        if let (Some((cache, artifact)), Some(runtimes::Error::Image(_))) = (&self.0, error.downcast_ref()) {
            cache.discard(artifact);
        }
    }
}

/// Shows the compiler's log, and gives the fault.
pub fn failed(failure: Failure) -> anyhow::Error {
    let _ = writeln!(io::stderr(), "{}", failure.log.trim_end());
    Fault::error(Status::Failed, failure.reason)
}
