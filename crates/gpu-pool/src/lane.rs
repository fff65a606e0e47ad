//! One slot of one device: leases it, runs a job, lets go, and again.

use std::ffi::OsString;
use std::fs::File;
use std::os::unix::ffi::OsStringExt;
use std::sync::Arc;

use anyhow::{Context, Result};
use child::keeper::Request;
use child::{End, Event, Keeper};

use crate::Args;
use crate::lock::Lease;
use crate::queue::{Job, Queue};
use crate::spool::Spool;
use crate::target::Target;

/// A job's last attempt.
pub struct Finished {
    pub job: Job,
    pub device: String,
    pub end: End,
    pub stdout: Spool,
    pub stderr: Spool,
}

pub struct Lane {
    pub args: Arc<Args>,
    pub queue: Arc<Queue>,
    pub target: Arc<Target>,
    /// The target's place in the pool.
    pub device: usize,
    pub slot: u16,
}

/// A keeper, and the lock file that it holds open.
type Kept = Option<(Keeper, Arc<File>)>;

impl Lane {
    /// Works until the queue is stopped.
    pub fn work(&self, mut report: impl FnMut(Finished)) -> Result<()> {
        let environment = self.target.environment(self.slot);
        let mut kept: Kept = None;
        while self.queue.wait_for_work() {
            // The lease comes first, so that no job is tied to a device that another pool holds.
            let lease = self.target.lock.acquire()?;
            let Some(job) = self.queue.take(self.device) else { continue };
            let request = self.request(&job, environment.clone());
            let (mut stdout, mut stderr) = (Spool::new(), Spool::new());
            let result = self.keeper(&mut kept, &lease).and_then(|keeper| {
                let sink = |event: Event<'_>| match event {
                    Event::Stdout(bytes) => stdout.append(bytes),
                    Event::Stderr(bytes) => stderr.append(bytes),
                };
                keeper.run(&request, sink).context("the process that supervised it was killed")
            });
            drop(lease);
            let end = result.unwrap_or_else(|error| {
                kept = None;
                if self.queue.is_stopped() { End::Cancelled } else { End::Error(error.to_string()) }
            });
            if !end.is_success() {
                stdout.end_line();
                stderr.end_line();
            }
            if let Some(job) = self.unless_retried(job, &end) {
                // Here, and not where the report arrives, or this lane would start its next job first.
                if self.args.fail_fast && !end.is_success() {
                    self.queue.stop();
                }
                report(Finished { job, device: self.target.label.clone(), end, stdout, stderr });
            }
        }
        Ok(())
    }

    fn unless_retried(&self, job: Job, end: &End) -> Option<Job> {
        if end.is_success() || job.failed_attempts == self.args.retries {
            return Some(job);
        }
        let number = job.line.number;
        let refused = self.queue.retry(job).err();
        if refused.is_none() {
            cli::note!("line {number}: {end} on {}; trying again", self.target.label);
        }
        refused
    }

    fn keeper<'a>(&self, kept: &'a mut Kept, lease: &Lease) -> Result<&'a mut Keeper> {
        let current = match kept.take().filter(|(_, file)| Arc::ptr_eq(file, &lease.file)) {
            Some(current) => current,
            None => {
                let keeper = Keeper::start(Some(&lease.file))
                    .map_err(|error| anyhow::anyhow!("cannot start a supervising process: {error}"))?;
                self.queue.register(
                    self.device * usize::from(self.args.slots) + usize::from(self.slot),
                    keeper.canceller(),
                );
                (keeper, Arc::clone(&lease.file))
            }
        };
        Ok(&mut kept.insert(current).0)
    }

    fn request(&self, job: &Job, mut environment: Vec<(String, Option<String>)>) -> Request {
        environment.push((devices::ROUND_VARIABLE.into(), Some(job.round.to_string())));
        let line = &job.line.text;
        let (words, input) = match self.args.command.as_slice() {
            [] => (vec!["/bin/sh".into(), "-c".into(), OsString::from_vec(line.clone())], Vec::new()),
            command => (command.to_vec(), [line, &b"\n"[..]].concat()),
        };
        Request { words, environment, input, limits: self.args.limits() }
    }
}
