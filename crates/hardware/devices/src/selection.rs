//! The user's device list, such as `cuda:0,2` or `auto`.

use std::str::FromStr;

use anyhow::{Result, anyhow, bail};

use crate::device::Device;
use crate::kind::Kind;
use crate::machine::{Machine, ProbeError};
use crate::pci::pci_address;
use crate::visible::{Visible, on_trust, only, push_new, uuid_matches};
use crate::{job, label, presence, vendors};

/// The most entries that a list may expand to.
const ENTRY_LIMIT: usize = 4096;

/// A parsed device list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection {
    /// The GPUs, or a CPU slot for each core if there are none.
    Auto,
    /// The GPUs, or the CPU slots of one job if there are none. Jobs that share the processor's caches and clock
    /// spoil each other's times.
    Timing {
        /// How many devices one job needs.
        per_job: usize,
    },
    /// These devices. A kind without entries means all of its devices.
    Named(Vec<(Kind, Vec<String>)>),
}

impl FromStr for Selection {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        match list.trim().to_ascii_lowercase().as_str() {
            "" | "auto" => return Ok(Self::Auto),
            "timing" => return Ok(Self::Timing { per_job: 1 }),
            _ => {}
        }
        let mut groups: Vec<(Kind, Vec<String>)> = Vec::new();
        for item in list.split(',').map(str::trim) {
            if let Some(kind) = Kind::parse(item) {
                groups.push((kind, Vec::new()));
                continue;
            }
            let mut entry = item;
            if let Some((kind, rest)) = label::split(item) {
                groups.push((kind, Vec::new()));
                entry = rest.trim();
            }
            let Some((_, entries)) = groups.last_mut() else {
                return Err(format!("expected auto, {}, or a list such as cuda:0,2", Kind::names_in_words()));
            };
            expand(entry, entries)?;
        }
        Ok(Self::Named(groups))
    }
}

fn expand(entry: &str, entries: &mut Vec<String>) -> Result<(), String> {
    let (first, last) = entry.split_once('-').unwrap_or((entry, entry));
    match (first.parse::<usize>(), last.parse::<usize>()) {
        (Ok(first), Ok(last)) if first <= last => {
            entries.extend((first..=last).take(ENTRY_LIMIT + 1).map(|index| index.to_string()));
        }
        _ if on_trust(Kind::Cpu, entry).is_some() || pci_address(entry).is_some() => {
            entries.push(entry.into())
        }
        _ => return Err(format!("\"{entry}\" is not an index, a range such as 0-7, a UUID or a PCI bus id")),
    }
    if entries.len() > ENTRY_LIMIT {
        return Err(format!("more than the limit of {ENTRY_LIMIT} devices"));
    }
    Ok(())
}

/// The selection of all devices of one kind.
impl From<Kind> for Selection {
    fn from(kind: Kind) -> Self {
        Self::Named(vec![(kind, Vec::new())])
    }
}

impl Selection {
    /// The help text of an option that takes a device list.
    pub fn help() -> String {
        format!(
            "The devices to use: auto, timing (one job at a time if there is no GPU), a kind ({}), or a kind with indices, UUIDs or PCI bus ids (cuda:0,2 or cpu:0-7)",
            Kind::names_in_words()
        )
    }

    /// The devices that the list names on `machine`, never none. `with_details` also fetches what only a
    /// listing needs.
    pub fn resolve(&self, machine: &dyn Machine, with_details: bool) -> Result<Vec<Device>> {
        let mut devices = self.resolve_with_lost(machine, with_details)?;
        let lost: Vec<String> =
            devices.extract_if(.., |device| device.is_lost).map(|device| device.to_string()).collect();
        if devices.is_empty() {
            bail!("the driver has lost {}", lost.join(", "));
        }
        if !lost.is_empty() {
            cli::note!("the driver has lost {}; going on with the other devices", lost.join(", "));
        }
        Ok(devices)
    }

    fn resolve_with_lost(&self, machine: &dyn Machine, with_details: bool) -> Result<Vec<Device>> {
        let Self::Named(groups) = self else {
            return first_vendor(machine, with_details).or_else(|none| self.on_the_cpu(machine, none));
        };
        let mut devices = Vec::new();
        for (kind, entries) in groups {
            let needs_pci = entries.iter().any(|entry| pci_address(entry).is_some());
            let visible = vendors::visible(*kind, machine, with_details || needs_pci);
            let chosen = match entries.as_slice() {
                [] if visible.devices.is_empty() => {
                    bail!("no {} device is visible{}", kind.name(), explain(*kind, &visible))
                }
                [] => visible.devices,
                _ => entries.iter().map(|entry| pick(*kind, entry, &visible)).collect::<Result<_>>()?,
            };
            for device in chosen {
                push_new(&mut devices, device);
            }
        }
        Ok(devices)
    }

    /// The CPU slots that stand in for the GPUs of a machine that has none.
    fn on_the_cpu(&self, machine: &dyn Machine, none: NoneFound) -> Result<Vec<Device>> {
        let NoneFound { reasons, has_devices } = none;
        if has_devices {
            bail!("this machine has GPUs, but none can be used{reasons}; --devices cpu runs without one");
        }
        if let Self::Timing { per_job } = *self {
            cli::note!(
                "no GPU found; timing one job at a time on the CPU (GPU_POOL_DEVICES=cpu uses every core)"
            );
            return Ok((0..per_job).filter_map(|slot| on_trust(Kind::Cpu, &slot.to_string())).collect());
        }
        cli::note!("no GPU found{reasons}; using {} CPU slots, one per core", machine.cores());
        Ok(vendors::visible(Kind::Cpu, machine, false).devices)
    }

    /// Whether the list allows the device that an outer pool has leased to this process.
    ///
    /// The mask is then that one device, so a list inherited from outside, such as `cuda:2,3`, is also
    /// matched against the device's `label`.
    pub fn allows(&self, machine: &dyn Machine, label: &str, lock_name: &str) -> bool {
        let Some(label) = job::lease_in(label) else { return false };
        let kind = label.kind();
        let Self::Named(groups) = self else {
            return kind != Kind::Cpu || first_vendor(machine, false).is_err();
        };
        for (_, entries) in groups.iter().filter(|(own, _)| *own == kind) {
            if entries.is_empty() || label.places().iter().all(|place| entries.contains(place)) {
                return true;
            }
            let visible = vendors::visible(kind, machine, true);
            let mut named = entries.iter().filter_map(|entry| pick(kind, entry, &visible).ok());
            if named.any(|device| device.lock_name() == lock_name) {
                return true;
            }
        }
        false
    }
}

/// The visible devices of one kind other than the CPU, such as those that Slurm gave to a job step.
///
/// Slurm sets every vendor's mask, so a device that its vendor's tool lists comes before one that is only
/// named in a mask.
pub fn accelerators(machine: &dyn Machine) -> Vec<Device> {
    let usable = |kind| {
        let mut devices = vendors::visible(kind, machine, false).devices;
        devices.retain(|device| !device.is_lost);
        Some(devices).filter(|devices| !devices.is_empty())
    };
    let by_kind = Kind::accelerators().filter_map(usable);
    by_kind.min_by_key(|devices| devices[0].name.is_none() && devices[0].arch.is_none()).unwrap_or_default()
}

/// Why no vendor has a device to offer.
#[derive(Default)]
struct NoneFound {
    reasons: String,
    /// Whether the machine has devices all the same.
    has_devices: bool,
}

/// The devices of the first vendor that has any, else the reasons why there are none. One job rarely
/// suits two vendors, so they are never mixed unasked.
fn first_vendor(machine: &dyn Machine, with_details: bool) -> Result<Vec<Device>, NoneFound> {
    let mut none = NoneFound::default();
    for kind in Kind::accelerators() {
        let visible = vendors::visible(kind, machine, with_details);
        // A mask alone proves nothing: Slurm sets every vendor's.
        if visible.probe_error.is_none() && !visible.devices.is_empty() {
            return Ok(visible.devices);
        }
        let has_devices = presence::has_devices(kind, machine, &visible);
        if has_devices || !matches!(visible.probe_error, Some(ProbeError::Absent(_))) {
            none.reasons += &explain(kind, &visible);
        }
        none.has_devices |= has_devices;
    }
    Err(none)
}

fn pick(kind: Kind, entry: &str, visible: &Visible) -> Result<Device> {
    let devices = visible.devices.iter();
    // CPU slots can have any number, and with neither a listing nor a mask there is nothing to check against.
    let is_unchecked = kind == Kind::Cpu || (visible.probe_error.is_some() && visible.masks.is_empty());
    let found = match (entry.parse::<usize>(), pci_address(entry)) {
        (_, None) if is_unchecked => on_trust(kind, entry),
        (Ok(index), _) => visible.devices.get(index).cloned(),
        (_, Some((domain, rest))) => only(devices.filter(|device| {
            let own = device.pci_bus_id.as_deref().and_then(pci_address);
            own.is_some_and(|(own_domain, own_rest)| {
                own_rest == rest && own_domain.zip(domain).is_none_or(|(a, b)| a == b)
            })
        }))
        .cloned(),
        _ => {
            only(devices.filter(|device| uuid_matches(device.uuid.as_deref().or(Some(&device.token)), entry)))
                .cloned()
        }
    };
    found.ok_or_else(|| {
        let count = visible.devices.len();
        anyhow!(
            "{}:{entry} does not name one of the {count} visible devices{}; --list shows them",
            kind.name(),
            explain(kind, visible)
        )
    })
}

/// Says in brackets why other devices are not visible, for the end of a message.
fn explain(kind: Kind, visible: &Visible) -> String {
    match (&visible.probe_error, visible.masks.as_slice()) {
        (None, []) => String::new(),
        (Some(error @ ProbeError::Absent(_)), []) => {
            format!(" ({error}; indices such as {}:0,1 are taken on trust)", kind.name())
        }
        (Some(error @ ProbeError::Failed(_)), _) => format!(" ({error})"),
        (_, masks) => format!(" (inherited: {})", masks.join(" ")),
    }
}
