//! Runs a lane's jobs on this machine, each under a lease.

use std::sync::Arc;

use anyhow::{Context, Result};
use child::Request;
use child::{End, Keeper};
use watch::Own;

use crate::args::Args;
use crate::job::Job;
use crate::lane::{Attempt, Lane, Runner};
use crate::leasing::group::{self, Group, Groups};
use crate::leasing::lock::{Files, Lease};
use crate::leasing::target::{IDLE_RECHECK, Placement, Target};
use crate::outcome::{Ending, Outcome};
use crate::readings;
use crate::shared::Shared;
use crate::threads::start_thread;

/// Where a lane gets its devices.
#[derive(Clone)]
pub enum Source {
    /// The lane has a device of its own, and waits for that.
    One(Arc<Target>),
    /// The lane takes whichever devices are free.
    Several(Arc<Groups>),
}

/// A source for each job that can run at once, not counting slots.
pub fn sources(args: &Args, targets: &[Arc<Target>]) -> Result<Vec<Source>> {
    if args.gpus == 1 {
        return Ok(targets.iter().cloned().map(Source::One).collect());
    }
    let mut sources = Vec::new();
    for groups in group::by_kind(targets, args.gpus.into())? {
        sources.extend(vec![Source::Several(Arc::clone(&groups)); groups.capacity()]);
    }
    Ok(sources)
}

/// Starts a lane for each slot of each source. Their threads are never joined, because each can be blocked for
/// good on another pool's lock.
pub fn start_lanes(shared: &Arc<Shared>, sources: &[Source]) -> Result<()> {
    for (device, source) in sources.iter().enumerate() {
        for slot in 0..shared.args.slots {
            let (shared, mut runner) = (Arc::clone(shared), Local::new(source.clone(), slot));
            start_thread(move || {
                let lane = Lane { shared: &shared, device, slot };
                match (lane.work(&mut runner), &runner.source) {
                    (Err(error), _) => shared.give_up(error),
                    (Ok(()), Source::Several(groups)) => groups.set_aside(&runner.last_group),
                    (Ok(()), Source::One(_)) => {}
                }
            })?;
        }
    }
    Ok(())
}

struct Local {
    source: Source,
    placement: Placement,
    lease: Option<Lease>,
    group: Option<Group>,
    last_group: Vec<usize>,
    /// The lane's keeper, and the locks' files that the keeper holds open.
    keeper: Option<(Keeper, Vec<Arc<Files>>)>,
}

impl Local {
    fn new(source: Source, slot: u16) -> Self {
        let placement = match &source {
            Source::One(target) => Placement::new(&[target], slot),
            Source::Several(_) => Placement::default(),
        };
        Self { source, placement, lease: None, group: None, last_group: Vec::new(), keeper: None }
    }

    fn leases(&self) -> impl Iterator<Item = &Lease> {
        self.lease.iter().chain(self.group.iter().flat_map(|group| &group.leases))
    }

    /// The lane's keeper. A new one is started if there is none, or if it holds other files than the leases'.
    fn keeper(&mut self, lane: &Lane<'_>) -> Result<&mut Keeper> {
        let locked: Vec<Arc<Files>> = self.leases().map(|lease| Arc::clone(&lease.files)).collect();
        let current = match self.keeper.take() {
            Some((keeper, held)) if held.iter().map(Arc::as_ptr).eq(locked.iter().map(Arc::as_ptr)) => keeper,
            _ => {
                let keeper = Keeper::start(locked.iter().flat_map(|files| files.inherited()))
                    .context("cannot start a supervising process")?;
                lane.register(keeper.canceller());
                keeper
            }
        };
        Ok(&mut self.keeper.insert((current, locked)).0)
    }
}

impl Runner for Local {
    fn acquire(&mut self, lane: &Lane<'_>) -> Result<bool> {
        let queue = &lane.shared.queue;
        match &self.source {
            Source::One(target) => {
                self.lease = Some(target.lock.acquire()?).filter(|_| target.check_idle());
                if self.lease.is_none() {
                    queue.pause(IDLE_RECHECK);
                }
            }
            Source::Several(groups) => {
                self.group = groups.lease(&self.last_group, || queue.has_work_for(lane.device))?;
                if let Some(group) = self.group.as_ref().filter(|group| group.members != self.last_group) {
                    self.placement = Placement::new(&group.targets(), lane.slot);
                    self.last_group.clone_from(&group.members);
                }
            }
        }
        Ok(self.leases().next().is_some())
    }

    fn announce(&self, lane: &Lane<'_>, job: &Job) {
        let (args, line) = (&lane.shared.args, shell::without_values(&shell::command_on(&job.line.text)));
        let command = if args.command.is_empty() {
            line
        } else {
            format!("{} <<< {}", cli::excerpt(&args.command_text(), 500), shell_words::quote(&line))
        };
        for lease in self.leases() {
            lease.announce(&command);
        }
    }

    fn run(&mut self, lane: &Lane<'_>, mut request: Request) -> Attempt {
        request.environment.extend_from_slice(&self.placement.environment);
        let mut outcome = Outcome::new(&self.placement.label);
        let monitor = self.placement.monitor.clone();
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
        (self.lease, self.group) = (None, None);
    }
}
