//! Leases a number of devices together, all or none.
//!
//! If that many are free, the closest are taken. Otherwise a pool in which no job runs reserves them: it queues for
//! every device and keeps those that come free, so that a stream of smaller jobs cannot starve it. Two pools that
//! reserved at once could each keep a part for ever. So a pool first takes a second lock for each device, in the
//! order of their names, and only a pool that has all of those reserves.

use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use devices::{Kind, ThisMachine, Topology};

use super::claim::Claim;
use super::lock::Lease;
use super::target::Target;

/// A waiting job looks this often for devices that it has not queued for.
const RECHECK: Duration = Duration::from_millis(50);
/// A reservation that has gained no device for this long lets the jobs behind it through once. One of them may be
/// what a device's holder waits for. The time then grows, until it outlasts any job.
const FIRST_PATIENCE: Duration = Duration::from_secs(5);
const PATIENCE_GROWTH: u32 = 4;

/// A pool's devices of one kind, from which each job gets `count`.
pub struct Groups {
    targets: Vec<Arc<Target>>,
    count: usize,
    topology: Topology,
    /// The set that is chosen when every device is free.
    best: Vec<usize>,
    claims: Vec<Claim>,
    /// These are the claims on the right to reserve, in the order in which all pools take them.
    turns: Vec<Claim>,
    /// Whether each device is with a job of this pool, or set aside.
    states: Mutex<Vec<Availability>>,
    /// One lane at a time looks for devices, and holds this meanwhile.
    woken: Mutex<Receiver<()>>,
    wake: SyncSender<()>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Availability {
    Open,
    InUse,
    SetAside,
}

/// The leases of one job.
pub struct Group {
    groups: Arc<Groups>,
    /// The devices' positions among those of the [`Groups`].
    pub members: Vec<usize>,
    pub leases: Vec<Lease>,
}

/// How a reservation is getting on.
struct Reservation {
    granted: usize,
    grew_at: Instant,
    patience: Duration,
}

impl Groups {
    pub fn new(targets: Vec<Arc<Target>>, count: usize) -> Result<Arc<Self>> {
        let (wake, woken) = mpsc::sync_channel(1);
        let claims =
            targets.iter().map(|target| Claim::new(Arc::clone(&target.lock), wake.clone())).collect();
        let (mut turns, mut topology) = (Vec::new(), Topology::flat());
        if count > 1 {
            let mut by_name: Vec<&Arc<Target>> = targets.iter().collect();
            by_name.sort_by_key(|target| &target.lock_name);
            for target in by_name {
                turns.push(Claim::new(target.lock.open_queue_for_groups()?, wake.clone()));
            }
            let devices: Option<Vec<_>> = targets.iter().map(|target| target.device.as_ref()).collect();
            if let Some(devices) =
                devices.filter(|devices| devices.len() > count && devices[0].name.is_some())
            {
                topology = Topology::of(&ThisMachine, &devices);
            }
        }
        let best = topology.closest(&Vec::from_iter(0..targets.len()), count);
        let states = Mutex::new(vec![Availability::Open; targets.len()]);
        Ok(Arc::new(Self {
            targets,
            count,
            topology,
            best,
            claims,
            turns,
            states,
            woken: Mutex::new(woken),
            wake,
        }))
    }

    /// How many jobs can run at once.
    pub fn capacity(&self) -> usize {
        self.targets.len() / self.count
    }

    /// Waits for a group for as long as it `is_wanted`. The `last` group is preferred to any that is no closer.
    pub fn lease(
        self: &Arc<Self>,
        last: &[usize],
        mut is_wanted: impl FnMut() -> bool,
    ) -> Result<Option<Group>> {
        let woken = self.woken.lock().unwrap_or_else(PoisonError::into_inner);
        let is_last_close =
            !last.is_empty() && self.topology.spread(last) <= self.topology.spread(&self.best);
        let preferred = if is_last_close { last } else { &self.best };
        let mut reservation = Reservation { granted: 0, grew_at: Instant::now(), patience: FIRST_PATIENCE };
        let mut chosen = self.try_exactly(preferred);
        while matches!(chosen, Ok(None)) {
            chosen = self.try_any(&mut reservation);
            if !matches!(chosen, Ok(None)) || !is_wanted() {
                break;
            }
            let _ = woken.recv_timeout(RECHECK);
        }
        let group = chosen.map(|members| members.map(|members| self.hand_out(members)));
        self.end_claims();
        group
    }

    /// Leaves these devices out from now on.
    pub fn set_aside(&self, members: &[usize]) {
        for &member in members {
            self.states()[member] = Availability::SetAside;
        }
    }

    fn try_exactly(&self, members: &[usize]) -> Result<Option<Vec<usize>>> {
        for &member in members {
            let is_open = self.states()[member] == Availability::Open;
            if !is_open || !self.ask(member, false)? {
                return Ok(None);
            }
        }
        Ok(Some(members.to_vec()))
    }

    fn try_any(&self, reservation: &mut Reservation) -> Result<Option<Vec<usize>>> {
        let states = self.states().clone();
        let is_candidate = |&at: &usize| states[at] == Availability::Open && !self.targets[at].is_avoided();
        let candidates: Vec<usize> = (0..states.len()).filter(is_candidate).collect();
        let should_reserve = candidates.len() >= self.count && !states.contains(&Availability::InUse);
        let is_reserving = should_reserve && self.has_turn()?;
        let mut granted = Vec::new();
        for member in candidates {
            if self.ask(member, is_reserving)? {
                granted.push(member);
            }
        }
        if granted.len() >= self.count {
            return Ok(Some(self.topology.closest(&granted, self.count)));
        }
        if !is_reserving {
            let unwanted = self.claims.iter().chain(self.turns.iter().filter(|_| !should_reserve));
            for claim in unwanted {
                claim.end();
            }
            (reservation.granted, reservation.grew_at) = (0, Instant::now());
        } else if granted.len() > reservation.granted {
            (reservation.granted, reservation.grew_at) = (granted.len(), Instant::now());
            for member in granted {
                self.claims[member].announce(&format!("a job that waits for {} devices", self.count));
            }
        } else if self.count > 1 && reservation.grew_at.elapsed() > reservation.patience {
            self.end_claims();
            let patience = reservation.patience * PATIENCE_GROWTH;
            *reservation = Reservation { granted: 0, grew_at: Instant::now(), patience };
            std::thread::sleep(RECHECK * 2);
        }
        Ok(None)
    }

    /// Whether this device is ours now, and fit for a job.
    fn ask(&self, member: usize, should_queue: bool) -> Result<bool> {
        let is_granted = self.claims[member].ask(should_queue)?;
        if is_granted && !self.targets[member].check_idle() {
            self.claims[member].end();
            return Ok(false);
        }
        Ok(is_granted)
    }

    /// Queues for the right to reserve, and says whether we have it.
    fn has_turn(&self) -> Result<bool> {
        for turn in &self.turns {
            if !turn.ask(true)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn hand_out(self: &Arc<Self>, members: Vec<usize>) -> Group {
        for &member in &members {
            self.states()[member] = Availability::InUse;
        }
        let leases = members.iter().filter_map(|&member| self.claims[member].end()).collect();
        Group { groups: Arc::clone(self), members, leases }
    }

    fn end_claims(&self) {
        for claim in self.claims.iter().chain(&self.turns) {
            claim.end();
        }
    }

    fn states(&self) -> MutexGuard<'_, Vec<Availability>> {
        self.states.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Group {
    pub fn targets(&self) -> Vec<&Target> {
        self.members.iter().map(|&member| &*self.groups.targets[member]).collect()
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.leases.clear();
        let mut states = self.groups.states();
        for &member in &self.members {
            if states[member] == Availability::InUse {
                states[member] = Availability::Open;
            }
        }
        let _ = self.groups.wake.try_send(());
    }
}

/// Sorts `targets` by kind, and leaves out the kinds that have fewer than `count` devices.
pub fn by_kind(targets: &[Arc<Target>], count: usize) -> Result<Vec<Arc<Groups>>> {
    let (mut all, mut most) = (Vec::new(), 0);
    for &kind in Kind::ALL {
        let alike: Vec<_> = targets.iter().filter(|target| target.kind == kind).cloned().collect();
        most = most.max(alike.len());
        if alike.len() >= count {
            all.push(Groups::new(alike, count)?);
        }
    }
    ensure!(!all.is_empty(), "--gpus {count} needs {count} devices of one kind, and this pool has {most}");
    Ok(all)
}
