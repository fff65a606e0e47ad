//! Times a kernel while its device is watched, and again if something disturbed it.

use std::time::Instant;

use anyhow::Result;
use watch::Own;

use crate::guarded::Guarded;
use crate::samples::Times;
use crate::staged::Staged;
use crate::target::Target;
use crate::turn::Turn;
use crate::worker::Job;

/// How often a kernel is timed at most.
const ATTEMPTS: usize = 3;

/// A kernel that is clearly slower than `best_ms` gets few samples.
pub fn measure(
    job: &Job<'_>,
    target: &mut Target,
    turn: &Turn,
    staged: &mut Staged<'_>,
    best_ms: Option<f64>,
) -> Result<Times> {
    let sampling = &job.args.sampling;
    let may_repeat = !sampling.cold && !staged.buffers.iter().any(Guarded::changes_at_each_launch);
    let is_warm = target.kind.is_gpu() && turn.follows_timing();
    let mut attempt = || -> Result<Times> {
        let (watch, started) = (target.monitor.start(Own::ThisProcess), Instant::now());
        let sample = || staged.time(job, target, may_repeat);
        let mut times = Times::collect(sampling, best_ms, is_warm, sample, || started.elapsed())?;
        times.reading = watch.finish().whole();
        Ok(times)
    };
    let mut times = attempt()?;
    for _ in 1..ATTEMPTS {
        if times.reading.disturbed.is_some() {
            times = attempt()?;
        }
    }
    Ok(times)
}
