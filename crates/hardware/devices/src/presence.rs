//! Whether a machine has accelerators, although none could be listed.

use crate::kfd::property;
use crate::kind::Kind;
use crate::machine::{Machine, ProbeError};
use crate::visible::Visible;

/// `nvidia-smi` ends so where there is no driver or no card, as in an image that also runs on machines without.
const NOTHING_THERE: [&str; 2] = ["(exit status: 9)", "(exit status: 6)"];

/// Whether `machine` has devices of `kind`, when `visible` shows none that can be used.
pub fn has_devices(kind: Kind, machine: &dyn Machine, visible: &Visible) -> bool {
    let in_dev = |start: &str| {
        let is_numbered =
            |name: &String| name.strip_prefix(start).is_some_and(|rest| rest.parse::<u32>().is_ok());
        machine.entries("/dev").iter().any(is_numbered)
    };
    match (kind, &visible.probe_error) {
        // The devices are there, and masks hide them or they are lost.
        (_, None) if visible.installed > 0 => true,
        (Kind::Cuda, Some(ProbeError::Failed(message))) => {
            !NOTHING_THERE.iter().any(|end| message.ends_with(end)) || has_nvidia_card(machine)
        }
        (Kind::Cuda, _) => in_dev("nvidia"),
        // A user who is not in the render group sees the topology and cannot open the devices.
        (Kind::Rocm, error) => {
            let is_denied =
                matches!(error, Some(ProbeError::Failed(message)) if message.contains("Permission denied"));
            is_denied || (machine.entries("/dev").iter().any(|name| name == "kfd") && has_kfd_gpu(machine))
        }
        (Kind::Ascend, _) => in_dev("davinci"),
        (Kind::Cpu, _) => false,
    }
}

fn has_nvidia_card(machine: &dyn Machine) -> bool {
    const FOLDER: &str = "/sys/bus/pci/devices";
    machine.entries(FOLDER).iter().any(|address| {
        let read = |name: &str| machine.attribute(&format!("{FOLDER}/{address}/{name}")).unwrap_or_default();
        // Class 3 is that of display and 3D controllers.
        read("vendor") == "0x10de" && read("class").starts_with("0x03")
    })
}

fn has_kfd_gpu(machine: &dyn Machine) -> bool {
    const FOLDER: &str = "/sys/class/kfd/kfd/topology/nodes";
    machine.entries(FOLDER).iter().any(|node| {
        let properties = machine.attribute(&format!("{FOLDER}/{node}/properties")).unwrap_or_default();
        property(&properties, "simd_count") > Some(0)
    })
}
