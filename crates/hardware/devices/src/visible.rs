//! The devices that a process can see, and the rules that all vendors' masks share.

use crate::device::Device;
use crate::kind::Kind;
use crate::machine::{Machine, ProbeError};

/// What is known of one kind of device on a machine.
pub struct Visible {
    /// The devices that this process may use, in the order of its mask.
    pub devices: Vec<Device>,
    /// How many devices the vendor's listing has, whatever the masks say.
    pub installed: usize,
    /// Why the vendor's listing could not be had. The devices are then the mask's entries, on trust.
    pub probe_error: Option<ProbeError>,
    /// The inherited masks, as `NAME=value`.
    pub masks: Vec<String>,
}

/// `NAME=value` for those of `names` that are set.
pub fn describe_masks(machine: &dyn Machine, names: &[&str]) -> Vec<String> {
    names.iter().filter_map(|name| Some(format!("{name}={}", machine.variable(name)?))).collect()
}

/// The item of `matches` if there is exactly one.
pub fn only<T>(mut matches: impl Iterator<Item = T>) -> Option<T> {
    match (matches.next(), matches.next()) {
        (Some(item), None) => Some(item),
        _ => None,
    }
}

/// Whether `uuid` starts with `prefix`, in any letter case.
pub fn uuid_matches(uuid: Option<&str>, prefix: &str) -> bool {
    uuid.and_then(|uuid| uuid.get(..prefix.len()))
        .is_some_and(|start| prefix.len() > 4 && start.eq_ignore_ascii_case(prefix))
}

/// The device that a mask entry is taken to name where nothing can be probed. Entries such as `-1`,
/// `none` and `NoDevFiles` are the usual ways to say "no device".
pub fn on_trust(kind: Kind, token: &str) -> Option<Device> {
    let is_uuid = ["GPU-", "MIG-"]
        .iter()
        .any(|start| token.get(..4).is_some_and(|own| own.eq_ignore_ascii_case(start)));
    (is_uuid || token.parse::<u32>().is_ok()).then(|| Device::unprobed(kind, token))
}

/// Appends `device` unless the same physical device is there, and says whether it did.
pub fn push_new(devices: &mut Vec<Device>, device: Device) -> bool {
    let is_new = devices.iter().all(|known| known.identity != device.identity);
    if is_new {
        devices.push(device);
    }
    is_new
}
