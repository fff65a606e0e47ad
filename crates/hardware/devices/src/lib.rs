//! Finds devices, keeps within the masks that this process inherited, and pins a job to one device.
//!
//! A [`Selection`] is the user's `--devices` list. It is resolved on a [`Machine`], the seam behind which
//! are the environment, the vendors' tools and sysfs. Each vendor's module knows that vendor's listing
//! and the rules of its masks.

#[path = "vendors/amd.rs"]
mod amd;
#[path = "vendors/ascend.rs"]
mod ascend;
mod machine;
#[path = "vendors/nvidia.rs"]
mod nvidia;
mod selection;

use std::fmt;

pub use machine::{Machine, ProbeError, ThisMachine};
pub use selection::Selection;

/// The variable in which a pool gives a job its device's label, such as `cuda:1`.
pub const LABEL_VARIABLE: &str = "GPU_POOL_DEVICE";
/// The variable in which a pool gives a job its device's model.
pub const NAME_VARIABLE: &str = "GPU_POOL_DEVICE_NAME";
/// The variable in which a pool tells a job which of its line's repeats it is, from 0.
pub const ROUND_VARIABLE: &str = "GPU_POOL_ROUND";
/// The variable in which a pool gives a job the name that Slurm has for its node.
pub const HOST_VARIABLE: &str = "GPU_POOL_HOST";

/// This machine's name.
pub fn host_name() -> String {
    std::env::var(HOST_VARIABLE)
        .unwrap_or_else(|_| rustix::system::uname().nodename().to_string_lossy().into_owned())
}

/// Whether `variable` is one of those that pin a job to the device with this `label`.
pub fn is_pinned_by(label: &str, variable: &str) -> bool {
    let kind = label.split_once(':').and_then(|(kind, _)| Kind::parse(kind));
    kind.is_some_and(|kind| Device::unprobed(kind, "").mask().iter().any(|(name, _)| *name == variable))
}

/// A family of devices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// NVIDIA GPUs and their MIG slices.
    Cuda,
    /// AMD GPUs and their partitions.
    Rocm,
    /// Huawei NPUs.
    Ascend,
    /// Numbered slots for work that needs no accelerator.
    Cpu,
}

impl Kind {
    const ACCELERATORS: [Self; 3] = [Self::Cuda, Self::Rocm, Self::Ascend];

    /// The kind that `name` spells.
    pub fn parse(name: &str) -> Option<Self> {
        Self::ACCELERATORS.into_iter().chain([Self::Cpu]).find(|kind| kind.name().eq_ignore_ascii_case(name))
    }

    /// The kind's name in a device list.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cuda => "cuda",
            Self::Rocm => "rocm",
            Self::Ascend => "ascend",
            Self::Cpu => "cpu",
        }
    }
}

/// One thing that can be leased.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Device {
    /// Its family.
    pub kind: Kind,
    /// Its place among all of the machine's devices of that kind, or its mask entry if that is unknown.
    pub place: String,
    /// What stands for it in a job's mask.
    pub token: String,
    /// The same for every process on the machine, in a container or not.
    identity: String,
    /// The model.
    pub name: Option<String>,
    /// The vendor's UUID.
    pub uuid: Option<String>,
    /// `domain:bus:device.function`, or without the domain where the listing has none.
    pub pci_bus_id: Option<String>,
    /// The architecture, such as `sm_90` or `gfx942`.
    pub arch: Option<String>,
    /// What only a listing shows.
    pub details: Details,
}

/// A device's memory and driver, as far as its vendor's listing tells.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Details {
    /// Its memory, in MiB.
    pub total_mib: Option<u64>,
    /// How much of that is free now.
    pub free_mib: Option<u64>,
    /// The kernel driver's version.
    pub driver_version: Option<String>,
}

impl Device {
    /// A device known only by its index or mask entry.
    fn unprobed(kind: Kind, token: &str) -> Self {
        let token = token.to_owned();
        let (place, identity) = (token.clone(), token.clone());
        Self {
            kind,
            place,
            token,
            identity,
            name: None,
            uuid: None,
            pci_bus_id: None,
            arch: None,
            details: Details::default(),
        }
    }

    /// A name for the physical device that is safe as a file name.
    pub fn lock_name(&self) -> String {
        let safe = |character: char| {
            if character.is_ascii_alphanumeric() { character.to_ascii_lowercase() } else { '-' }
        };
        format!("{}-{}", self.kind.name(), self.identity.chars().map(safe).collect::<String>())
    }

    /// The variables to set, or with `None` to remove, so that a job sees this device alone.
    pub fn mask(&self) -> Vec<(&'static str, Option<String>)> {
        let token = Some(self.token.clone());
        match self.kind {
            Kind::Cuda => vec![(nvidia::MASK, token)],
            // The upper masks count within the lower one, so a leftover would hide the device.
            Kind::Rocm => [(amd::ROCR_MASK, token)]
                .into_iter()
                .chain(amd::UPPER_MASKS.map(|name| (name, None)))
                .collect(),
            Kind::Ascend => vec![(ascend::MASK, token), ("DEVICE_ID", Some("0".into()))],
            Kind::Cpu => Vec::new(),
        }
    }
}

/// The label in `GPU_POOL_DEVICE` and in records, such as `cuda:1`.
impl fmt::Display for Device {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.kind.name(), self.place)
    }
}

/// What is known of one kind of device on a machine.
struct Visible {
    /// The devices that this process may use, in the order of its mask.
    devices: Vec<Device>,
    /// Why the vendor's listing could not be had. The devices are then the mask's entries, on trust.
    probe_error: Option<ProbeError>,
    /// The inherited masks, as `NAME=value`.
    masks: Vec<String>,
}

impl Visible {
    fn of(kind: Kind, machine: &dyn Machine, with_details: bool) -> Self {
        match kind {
            Kind::Cuda => nvidia::visible(machine, with_details),
            Kind::Rocm => amd::visible(machine, with_details),
            Kind::Ascend => ascend::visible(machine, with_details),
            Kind::Cpu => {
                let devices =
                    (0..machine.cores()).map(|core| Device::unprobed(kind, &core.to_string())).collect();
                Self { devices, probe_error: None, masks: Vec::new() }
            }
        }
    }
}

/// `NAME=value` for those of `names` that are set.
fn describe_masks(machine: &dyn Machine, names: &[&str]) -> Vec<String> {
    names.iter().filter_map(|name| Some(format!("{name}={}", machine.variable(name)?))).collect()
}

/// The one item that matches.
fn only<T>(mut matches: impl Iterator<Item = T>) -> Option<T> {
    matches.next().filter(|_| matches.next().is_none())
}

/// Whether `uuid` starts with `prefix`, in any letter case.
fn uuid_matches(uuid: Option<&str>, prefix: &str) -> bool {
    uuid.and_then(|uuid| uuid.get(..prefix.len()))
        .is_some_and(|start| prefix.len() > 4 && start.eq_ignore_ascii_case(prefix))
}

/// The device that a mask entry is taken to name where nothing can be probed. Entries such as `-1`,
/// `none` and `NoDevFiles` are the usual ways to say "no device".
fn on_trust(kind: Kind, token: &str) -> Option<Device> {
    let is_uuid = ["GPU-", "MIG-"]
        .iter()
        .any(|start| token.get(..4).is_some_and(|own| own.eq_ignore_ascii_case(start)));
    (is_uuid || token.parse::<u32>().is_ok()).then(|| Device::unprobed(kind, token))
}

/// Appends `device` unless the same physical device is there, and says whether it did.
fn push_new(devices: &mut Vec<Device>, device: Device) -> bool {
    let is_new = devices.iter().all(|known| known.identity != device.identity);
    if is_new {
        devices.push(device);
    }
    is_new
}
