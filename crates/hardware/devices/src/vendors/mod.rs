//! Each vendor's listing of its devices, and the rules of its masks.

mod amd;
mod ascend;
mod nvidia;

pub use nvidia::links as nvidia_links;

use crate::device::Device;
use crate::kind::Kind;
use crate::machine::Machine;
use crate::visible::Visible;

/// The devices of `kind` that this process may use. `with_details` also fetches what only a listing needs.
pub fn visible(kind: Kind, machine: &dyn Machine, with_details: bool) -> Visible {
    match kind {
        Kind::Cuda => nvidia::visible(machine, with_details),
        Kind::Rocm => amd::visible(machine, with_details),
        Kind::Ascend => ascend::visible(machine, with_details),
        Kind::Cpu => {
            let slots = (0..machine.cores()).map(|core| Device::unprobed(kind, &core.to_string()));
            Visible {
                devices: slots.collect(),
                installed: machine.cores(),
                probe_error: None,
                masks: Vec::new(),
            }
        }
    }
}
