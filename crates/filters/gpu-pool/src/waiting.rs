//! Says for whom a pool waits, and ends a wait that is longer than `--wait` allows.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use crate::args::Args;
use crate::leasing::lock::Use;
use crate::leasing::target::Target;

/// After this long without a device, the pool says for whom it waits.
const NOTICE: Duration = Duration::from_secs(2);
/// A pool that waits should ask [`Waiting::check`] this often.
pub const CHECK_PERIOD: Duration = Duration::from_millis(100);
/// A message names at most this many holders.
const MOST_NAMED: usize = 8;

pub struct Waiting<'a> {
    args: &'a Args,
    targets: &'a [Arc<Target>],
    since: Instant,
    has_noted: bool,
}

impl<'a> Waiting<'a> {
    pub fn new(args: &'a Args, targets: &'a [Arc<Target>]) -> Self {
        Self { args, targets, since: Instant::now(), has_noted: false }
    }

    /// Notes that the pool is not waiting at this moment.
    pub fn reset(&mut self) {
        self.since = Instant::now();
    }

    /// Notes that a job waits while none runs. It is an error if that has gone on for too long.
    pub fn check(&mut self) -> Result<()> {
        let waited = self.since.elapsed();
        let limit = self.args.wait.filter(|&limit| waited >= limit);
        if limit.is_none() && (self.has_noted || waited < NOTICE || self.args.slurm.is_some()) {
            return Ok(());
        }
        let Some(obstacles) = self.obstacles() else { return Ok(()) };
        let wanted =
            if self.args.gpus == 1 { "a device".into() } else { format!("{} devices", self.args.gpus) };
        if let Some(limit) = limit {
            bail!("gave up waiting for {wanted} after {} s: {obstacles}", limit.as_secs_f64());
        }
        cli::note!("waiting for {wanted}: {obstacles}");
        self.has_noted = true;
        Ok(())
    }

    /// Says who is in the way, unless enough devices are free and the pool is about to have them.
    fn obstacles(&self) -> Option<String> {
        if self.args.slurm.is_some() {
            return Some("Slurm has granted none".into());
        }
        let (mut obstacles, mut usable) = (Vec::new(), Vec::new());
        for target in self.targets {
            let label = &target.label;
            match target.lock.current_use() {
                Use::Held(Some(holder)) if holder.pid != std::process::id() => {
                    obstacles.push(format!("{label} is held by {holder}"));
                }
                _ if target.is_busy() => {
                    obstacles.push(format!("a process outside the pools computes on {label}"))
                }
                Use::Held(None) if !target.lock.is_ours() => {
                    obstacles.push(format!("{label} is held by another program"))
                }
                _ => usable.push(target.kind),
            }
        }
        let count_of = |kind| usable.iter().filter(|&other| other == kind).count();
        if usable.iter().any(|kind| count_of(kind) >= self.args.gpus.into()) {
            return None;
        }
        Some(cli::first_few(obstacles, MOST_NAMED))
    }
}
