//! What this pool can lease: the selected devices, or those of the job that it runs in.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use devices::{Device, Kind, Label, Selection, ThisMachine};
use watch::Monitor;

use super::folder;
use super::lock::{Lock, Use};

/// This variable lists the leases that a job runs under, outermost first. Each is written as
/// `label/device's lock/lock for inner pools`.
pub const LEASES: &str = "GPU_POOL_LEASES";
/// A device on which others compute is looked at again after this long.
pub const IDLE_RECHECK: Duration = Duration::from_millis(300);

/// A device that this pool can lease.
pub struct Target {
    pub label: String,
    pub kind: Kind,
    /// This is `None` for the only device of an outer job, whose masks stay as they are.
    pub device: Option<Device>,
    pub lock: Arc<Lock>,
    pub monitor: Monitor,
    /// The name of the physical device's lock.
    root_name: String,
    /// The name of `lock`. Inside a job, that is the lock on which inner pools take turns.
    pub lock_name: String,
    /// Whether the device is used only while nobody else computes on it.
    must_be_idle: bool,
    /// When somebody else was computing on it, if that was so at the last look.
    busy_at: Mutex<Option<Instant>>,
}

/// One entry of [`LEASES`].
struct Outer {
    label: Label,
    root_name: String,
    lock_name: String,
}

/// The lock folder, made if need be.
pub fn lock_folder() -> Result<PathBuf> {
    folder::prepare()
}

/// The devices that `selection` allows. With `idle`, each must be able to tell whether others compute on it.
/// `prepare` is told how many there are before their files are opened.
pub fn resolve(
    selection: &Selection,
    idle: bool,
    prepare: impl Fn(usize) -> Result<()>,
) -> Result<Vec<Arc<Target>>> {
    let folder = lock_folder()?;
    let mut targets = inherited(selection, &folder)?;
    let devices = if targets.is_empty() { selection.resolve(&ThisMachine, false)? } else { Vec::new() };
    prepare(targets.len() + devices.len())?;
    for device in devices {
        let name = device.lock_name();
        let outer = Outer { label: device.label(), root_name: name.clone(), lock_name: name };
        targets.push(Target::new(&folder, outer, Some(device))?);
    }
    // A CPU slot is no device that anybody else could be on.
    for target in targets.iter_mut().filter(|target| idle && target.kind != Kind::Cpu) {
        if target.monitor.is_idle().is_none() {
            bail!("--idle: cannot tell who computes on {}", target.label);
        }
        target.must_be_idle = true;
    }
    Ok(targets.into_iter().map(Arc::new).collect())
}

/// The devices of the innermost lease that this pool runs under, as far as `selection` allows them.
fn inherited(selection: &Selection, folder: &Path) -> Result<Vec<Target>> {
    let mut allowed: Vec<Outer> = Vec::new();
    for lease in std::env::var(LEASES).unwrap_or_default().split_whitespace().rev() {
        let [text, root_name, lock_name] = lease.split('/').collect::<Vec<_>>()[..] else { continue };
        let Some(label) = Label::parse(text) else { continue };
        // The variable may have been copied from a job that is over, or from another machine.
        if allowed.iter().all(|inner| inner.root_name != root_name)
            && matches!(Lock::use_of(folder, root_name), Use::Held(_))
            && selection.allows(&ThisMachine, text, root_name)
        {
            allowed.push(Outer { label, root_name: root_name.into(), lock_name: lock_name.into() });
        }
    }
    let mut targets = Vec::new();
    if let Some(several) = devices::leased_label().filter(|label| label.places().len() > 1) {
        let is_member = |outer: &mut Outer| {
            outer.label.kind() == several.kind()
                && outer.label.places().iter().all(|place| several.places().contains(place))
        };
        // The job's mask names several devices, and an inner job needs the entries of its own.
        let visible = Selection::from(several.kind()).resolve(&ThisMachine, false).unwrap_or_default();
        for outer in allowed.extract_if(.., is_member) {
            let device = visible.iter().find(|device| device.lock_name() == outer.root_name).cloned();
            if device.is_some() || several.kind() == Kind::Cpu {
                targets.insert(0, Target::new(folder, outer, device)?);
            }
        }
    }
    if let (true, Some(innermost)) = (targets.is_empty(), allowed.into_iter().next()) {
        targets.push(Target::new(folder, innermost, None)?);
    }
    Ok(targets)
}

impl Target {
    fn new(
        folder: &Path,
        Outer { label, root_name, lock_name }: Outer,
        device: Option<Device>,
    ) -> Result<Self> {
        Ok(Self {
            label: label.to_string(),
            kind: label.kind(),
            lock: Lock::open(folder, &lock_name)?,
            monitor: device.as_ref().map_or_else(|| Monitor::of_visible(label.kind()), Monitor::of),
            device,
            root_name,
            lock_name,
            must_be_idle: false,
            busy_at: Mutex::default(),
        })
    }

    /// Whether a job may have the device, as far as `--idle` goes. Ask this while holding its lease, or another
    /// pool's job would be taken for an outsider.
    pub fn check_idle(&self) -> bool {
        let is_idle = !self.must_be_idle || self.monitor.is_idle() == Some(true);
        *self.busy_at() = (!is_idle).then(Instant::now);
        is_idle
    }

    /// Whether somebody else was computing on the device at the last look.
    pub fn is_busy(&self) -> bool {
        self.busy_at().is_some()
    }

    /// Whether it is too early for another look at a busy device.
    pub fn is_avoided(&self) -> bool {
        self.busy_at().is_some_and(|at| at.elapsed() < IDLE_RECHECK)
    }

    fn busy_at(&self) -> MutexGuard<'_, Option<Instant>> {
        self.busy_at.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What a job is told of its devices, and what watches them.
#[derive(Clone, Default)]
pub struct Placement {
    pub label: String,
    /// The changes to the job's environment.
    pub environment: Vec<(String, Option<String>)>,
    pub monitor: Monitor,
}

impl Placement {
    /// The placement of a job in this `slot` of `targets`, which are of one kind.
    pub fn new(targets: &[&Target], slot: u16) -> Self {
        let mut targets = targets.to_vec();
        let label_of = |target: &Target| Label::parse(&target.label).unwrap_or(target.kind.into());
        // Some runtimes take only a mask that ascends.
        targets.sort_by_key(|target| label_of(target).index());
        let Some(first) = targets.first() else { return Self::default() };
        let label =
            Label::new(first.kind, targets.iter().flat_map(|target| label_of(target).places().to_vec()));

        let mut variables = Vec::new();
        if let Some(device) = &first.device {
            let tokens: Vec<&str> =
                targets.iter().flat_map(|target| &target.device).map(|device| &*device.token).collect();
            variables = first.kind.pinning(&tokens.join(","));
            variables.push((devices::NAME_VARIABLE, device.name.clone()));
        } else if devices::leased_label().as_ref() != Some(&label) {
            variables.push((devices::NAME_VARIABLE, None));
        }
        let mut leases = std::env::var(LEASES).unwrap_or_default();
        for target in &targets {
            leases += &format!(" {}/{}/{}.{slot}", target.label, target.root_name, target.lock_name);
        }
        variables.push((devices::LABEL_VARIABLE, Some(label.to_string())));
        variables.push((LEASES, Some(leases.trim_start().to_owned())));
        Self {
            label: label.to_string(),
            environment: variables.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
            monitor: Monitor::of_all(targets.iter().map(|target| target.monitor.clone())),
        }
    }
}
