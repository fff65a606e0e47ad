//! Runs a lane's jobs on this machine, each under a lease.

use std::fs::File;
use std::sync::Arc;

use anyhow::{Context, Result};
use child::keeper::Request;
use child::{End, Keeper};
use watch::Own;

use crate::lane::{Attempt, Lane, Runner};
use crate::lock::Lease;
use crate::outcome::{Ending, Outcome};
use crate::readings;
use crate::shared::{Shared, start_thread};
use crate::target::Target;

/// Starts a lane for each slot of each target. Their threads are never joined, because each can be blocked for
/// good on another pool's lock.
pub fn start_lanes(shared: &Arc<Shared>, targets: &[Arc<Target>]) -> Result<()> {
    for (device, target) in targets.iter().enumerate() {
        for slot in 0..shared.args.slots {
            let (shared, mut runner) = (Arc::clone(shared), Local::new(target, slot));
            start_thread(move || {
                let lane = Lane { shared: &shared, device, slot };
                if let Err(error) = lane.work(&mut runner) {
                    shared.give_up(error);
                }
            })?;
        }
    }
    Ok(())
}

struct Local {
    target: Arc<Target>,
    environment: Vec<(String, Option<String>)>,
    lease: Option<Lease>,
    /// The lane's keeper, and the lock file that the keeper holds open.
    keeper: Option<(Keeper, Arc<File>)>,
}

impl Local {
    fn new(target: &Arc<Target>, slot: u16) -> Self {
        Self { target: Arc::clone(target), environment: target.environment(slot), lease: None, keeper: None }
    }

    /// The lane's keeper. A new one is started if there is none, or if the lock file has been replaced.
    fn keeper(&mut self, lane: &Lane<'_>) -> Result<&mut Keeper> {
        let locked = &self.lease.as_ref().context("the device is not leased")?.file;
        let current = match self.keeper.take() {
            Some((keeper, file)) if Arc::ptr_eq(&file, locked) => (keeper, file),
            _ => {
                let keeper = Keeper::start(Some(locked)).context("cannot start a supervising process")?;
                lane.register(keeper.canceller());
                (keeper, Arc::clone(locked))
            }
        };
        Ok(&mut self.keeper.insert(current).0)
    }
}

impl Runner for Local {
    fn acquire(&mut self, _: &Lane<'_>) -> Result<bool> {
        self.lease = Some(self.target.lock.acquire()?);
        Ok(true)
    }

    fn run(&mut self, lane: &Lane<'_>, mut request: Request) -> Attempt {
        request.environment.extend_from_slice(&self.environment);
        let mut outcome = Outcome::new(&self.target.label);
        let monitor = self.target.monitor.clone();
        let keeper = match self.keeper(lane) {
            Ok(keeper) => keeper,
            Err(error) => return Attempt::Trouble { outcome, error },
        };
        // With several slots, the other jobs on the device are there at the user's wish.
        let root = if lane.shared.args.slots > 1 { std::process::id() } else { keeper.id() };
        let watch = monitor.start(Own::Below(root));
        let result = keeper.run(&request, |event| outcome.append(event));
        readings::add(watch, &mut outcome.stdout);
        // A keeper leaves after an error or a signal, and must not take the next job with it.
        if matches!(result, Err(_) | Ok(End::Interrupted(_))) {
            self.keeper = None;
        }
        outcome.ending = match result {
            Ok(end) => Ending::Reported(end),
            Err(error) if child::is_machine_trouble(&error) => {
                return Attempt::Trouble { outcome, error: error.into() };
            }
            Err(_) if lane.shared.queue.is_stopped() => Ending::CANCELLED,
            Err(_) => Ending::Lost("the process that supervised it was killed".into()),
        };
        Attempt::Ended(outcome)
    }

    fn release(&mut self) {
        self.lease = None;
    }
}
