//! One device, as its vendor's listing describes it.

use std::fmt;

use crate::kind::Kind;
use crate::label::Label;

/// One thing that can be leased.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Device {
    /// Its family.
    pub kind: Kind,
    /// Its place among all of the machine's devices of that kind, or its mask entry if that is unknown.
    pub place: String,
    /// The entry that selects it in a job's mask.
    pub token: String,
    /// A name that is the same for every process on the machine, in a container or not.
    pub(crate) identity: String,
    /// The model.
    pub name: Option<String>,
    /// The vendor's UUID.
    pub uuid: Option<String>,
    /// `domain:bus:device.function`, or without the domain where the listing has none.
    pub pci_bus_id: Option<String>,
    /// The architecture, such as `sm_90` or `gfx942`.
    pub arch: Option<String>,
    /// Its memory and driver, which are fetched only when details are asked for.
    pub details: Details,
    /// The index of its card in the vendor's table of links.
    pub(crate) board: Option<usize>,
    /// Devices of one hive have direct links to each other.
    pub(crate) hive: Option<u64>,
    /// The driver no longer reaches it. It keeps its place, so that the others keep theirs.
    pub(crate) is_lost: bool,
}

/// A device's memory and driver, as far as its vendor's listing tells.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Details {
    /// Its memory, in MiB.
    pub total_mib: Option<u64>,
    /// Its free memory at the time of the listing, in MiB.
    pub free_mib: Option<u64>,
    /// The kernel driver's version.
    pub driver_version: Option<String>,
}

/// A model's name as vLLM has it in the names of its tables. It uses one table for all variants of the H200.
pub fn name_in_vllm(model: &str) -> String {
    if model.split([' ', '_']).any(|word| word == "H200") {
        "NVIDIA_H200".into()
    } else {
        model.replace(' ', "_")
    }
}

impl Device {
    /// A device known only by its index or mask entry.
    pub(crate) fn unprobed(kind: Kind, token: &str) -> Self {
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
            board: None,
            hive: None,
            is_lost: false,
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
        self.kind.pinning(&self.token)
    }

    /// Its name in records and in a job's environment.
    pub fn label(&self) -> Label {
        Label::new(self.kind, [&self.place])
    }
}

/// The label in `GPU_POOL_DEVICE` and in records, such as `cuda:1`.
impl fmt::Display for Device {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.label().fmt(out)
    }
}
