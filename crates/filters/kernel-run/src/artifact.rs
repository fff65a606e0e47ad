//! From a kernel's file to something that a device can load.

use std::io::{self, Write};
use std::panic::resume_unwind;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use compile::akg::Backend;
use compile::{Artifact, BYPASSED, Cache, Failure, Request, file_types};
use records::{Record, Status};
use runtimes::Launch;

use crate::fault::Fault;
use crate::target::Target;
use crate::turn::Turn;
use crate::worker::Job;

/// The least that a compiler is given, whatever the limit on a launch.
pub const COMPILE_TIMEOUT: Duration = Duration::from_secs(600);

/// A kernel's compiled file, which the cache keeps for as long as this lives.
pub struct Built(Option<(Cache, Artifact)>);

impl Built {
    /// Compiles `request` for `target` unless it is compiled already, and points `launch` to the result.
    /// `meanwhile` runs beside the compiler or the cache's look-up. A compiled file needs neither, and skips it.
    pub fn new(
        job: &Job<'_>,
        target: &Target,
        mut request: Request,
        launch: &mut Launch,
        meanwhile: impl FnOnce(),
    ) -> Result<Self> {
        request.source.metadata().with_context(|| format!("cannot read {}", request.source.display()))?;
        if file_types::is_compiled(&request.source)
            || Backend::of(target.kind).is_device_object(&request.source)
        {
            launch.image = request.source;
            return Ok(Self(None));
        }
        let _turn = Turn::for_host_work(job, target)?;
        job.enter("compiling")?;
        request.arch = request.arch.or_else(|| target.device.arch());
        request.timeout = Some(job.args.timeout.max(COMPILE_TIMEOUT));
        let cache = Cache::from_env()?;
        let outcome = thread::scope(|scope| {
            let compiling = thread::Builder::new().spawn_scoped(scope, || cache.compile(&request))?;
            meanwhile();
            job.enter("compiling")?;
            compiling.join().unwrap_or_else(|panic| resume_unwind(panic))
        });
        let artifact = outcome?.map_err(failed)?;
        note_if_uncached(&artifact);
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

    /// Takes the file out of the cache if `result` says that the driver refused it.
    pub fn discard_if_refused<T>(&self, result: &Result<T>) {
        if let Err(error) = result
            && let Some(runtimes::Error::Image(_)) = error.downcast_ref()
            && let Some((cache, artifact)) = &self.0
        {
            cache.discard(artifact);
        }
    }
}

/// Tells why a kernel will be compiled again, unless the user asked for that.
pub fn note_if_uncached(artifact: &Artifact) {
    if let Some(reason) = artifact.uncached.as_ref().filter(|reason| *reason != BYPASSED) {
        cli::note!("the kernel is not cached: {}", cli::printable(reason));
    }
}

/// Shows the compiler's log, and gives the fault.
pub fn failed(failure: Failure) -> anyhow::Error {
    let _ = writeln!(io::stderr(), "{}", failure.log.trim_end());
    Fault::error(Status::Failed, failure.reason)
}
