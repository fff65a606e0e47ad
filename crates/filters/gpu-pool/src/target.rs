//! What this pool can lease: the selected devices, or the lease of the job that it runs in.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use devices::{Label, Selection, ThisMachine};
use watch::Monitor;

use crate::lock::{self, Lock};

/// This variable lists the leases that a job runs under, outermost first. Each is written as
/// `label/device's lock/lock for inner pools`.
pub const LEASES: &str = "GPU_POOL_LEASES";

/// After this long without a device, the pool says that it is waiting.
pub const WAIT_NOTICE: Duration = Duration::from_secs(10);

/// A device that this pool can lease.
pub struct Target {
    pub label: String,
    pub lock: Arc<Lock>,
    pub monitor: Monitor,
    /// The name of the physical device's lock.
    root_name: String,
    /// The name of `lock`. Inside a job, that is the lock on which inner pools take turns.
    lock_name: String,
    variables: Vec<(&'static str, Option<String>)>,
}

pub fn resolve(selection: &Selection) -> Result<Vec<Target>> {
    let folder = lock::folder()?;
    if let Some(target) = inherited(selection, &folder)? {
        return Ok(vec![target]);
    }
    let mut targets = Vec::new();
    for device in selection.resolve(&ThisMachine, false)? {
        let name = device.lock_name();
        let mut variables = device.mask();
        variables.push((devices::NAME_VARIABLE, device.name.clone()));
        targets.push(Target {
            label: device.to_string(),
            lock: Lock::open(&folder, &name)?,
            monitor: Monitor::of(&device),
            root_name: name.clone(),
            lock_name: name,
            variables,
        });
    }
    Ok(targets)
}

/// The innermost lease of the job that this pool runs in, if `selection` allows its device.
fn inherited(selection: &Selection, folder: &Path) -> Result<Option<Target>> {
    for lease in std::env::var(LEASES).unwrap_or_default().split_whitespace().rev() {
        let [label, root_name, lock_name] = lease.split('/').collect::<Vec<_>>()[..] else { continue };
        // The variable may have been copied from a job that is over, or from another machine.
        if Lock::is_held(folder, root_name) && selection.allows(&ThisMachine, label, root_name) {
            let is_innermost = std::env::var(devices::LABEL_VARIABLE).is_ok_and(|current| current == label);
            let variables = if is_innermost { Vec::new() } else { vec![(devices::NAME_VARIABLE, None)] };
            return Ok(Some(Target {
                label: label.into(),
                lock: Lock::open(folder, lock_name)?,
                monitor: Label::kind_in(label).map(Monitor::of_visible).unwrap_or_default(),
                root_name: root_name.into(),
                lock_name: lock_name.into(),
                variables,
            }));
        }
    }
    Ok(None)
}

impl Target {
    /// The changes to the environment of a job in this device's `slot`.
    pub fn environment(&self, slot: u16) -> Vec<(String, Option<String>)> {
        let outer = std::env::var(LEASES).unwrap_or_default();
        let leases = format!("{outer} {}/{}/{}.{slot}", self.label, self.root_name, self.lock_name);
        let own = [
            (devices::LABEL_VARIABLE, Some(self.label.clone())),
            (LEASES, Some(leases.trim_start().to_owned())),
        ];
        self.variables.iter().cloned().chain(own).map(|(name, value)| (name.to_owned(), value)).collect()
    }
}

/// Tells the user why nothing has happened for a while.
pub fn note_waiting<'a>(targets: impl Iterator<Item = &'a Target>) {
    let labels: Vec<&str> = targets.map(|target| target.label.as_str()).collect();
    cli::note!("waiting for a device: other pools hold {}", cli::excerpt(&labels.join(", "), 200));
}
