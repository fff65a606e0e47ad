//! Runs a lane's jobs on this machine, each under a lease.

use std::fs::File;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use child::keeper::Request;
use child::{End, Keeper};

use crate::job::Outcome;
use crate::lane::{Attempt, Lane, Runner};
use crate::lock::Lease;
use crate::target::Target;

pub struct Local {
    target: Arc<Target>,
    environment: Vec<(String, Option<String>)>,
    lease: Option<Lease>,
    /// A keeper, and the lock file that it holds open.
    kept: Option<(Keeper, Arc<File>)>,
}

impl Local {
    pub fn new(target: &Arc<Target>, slot: u16) -> Self {
        Self { target: Arc::clone(target), environment: target.environment(slot), lease: None, kept: None }
    }

    fn keeper(&mut self, lane: &Lane<'_>) -> Result<&mut Keeper> {
        let held = &self.lease.as_ref().context("the device is not leased")?.file;
        let current = match self.kept.take().filter(|(_, file)| Arc::ptr_eq(file, held)) {
            Some(current) => current,
            None => {
                let keeper = Keeper::start(Some(held))
                    .map_err(|error| anyhow!("cannot start a supervising process: {error}"))?;
                lane.register(keeper.canceller());
                (keeper, Arc::clone(held))
            }
        };
        Ok(&mut self.kept.insert(current).0)
    }
}

impl Runner for Local {
    fn acquire(&mut self, _: &Lane<'_>) -> Result<bool> {
        self.lease = Some(self.target.lock.acquire()?);
        Ok(true)
    }

    fn run(&mut self, lane: &Lane<'_>, mut request: Request) -> Attempt {
        request.environment.extend_from_slice(&self.environment);
        let mut outcome = Outcome::open(&self.target.label);
        let result = self.keeper(lane).and_then(|keeper| {
            keeper
                .run(&request, |event| outcome.take_in(event))
                .context("the process that supervised it was killed")
        });
        // A keeper leaves after a signal, and must not take the next job with it.
        if matches!(result, Err(_) | Ok(End::Interrupted(_))) {
            self.kept = None;
        }
        outcome.end = result.unwrap_or_else(|error| {
            if lane.shared.queue.is_stopped() { End::Cancelled } else { End::Error(error.to_string()) }
        });
        Attempt::Ended(outcome)
    }

    fn release(&mut self) {
        self.lease = None;
    }
}
