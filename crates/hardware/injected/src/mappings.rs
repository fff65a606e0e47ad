//! Device memory that the program maps by itself, as PyTorch's expandable segments do. CUPTI has no records of it.
//!
//! It counts while it is mapped, because a program may release its handle as soon as it has mapped it.

use std::collections::{BTreeMap, HashMap};
use std::ffi::c_void;

use crate::calls::Call;
use crate::events::Event;

const ON_DEVICE: u32 = 1;

/// What a call of the driver did to such memory.
#[derive(Clone, Copy)]
pub enum Change {
    Created { handle: u64, device: u32 },
    Released { handle: u64 },
    Mapped { address: u64, bytes: u64, handle: u64 },
    Unmapped { address: u64, bytes: u64 },
}

impl Change {
    /// What `call` has changed, if anything.
    ///
    /// # Safety
    /// `parameters` must be those that CUPTI gives for this call, which must have succeeded.
    pub unsafe fn by(call: Call, parameters: *const c_void) -> Option<Self> {
        // SAFETY: all parameters of these functions have eight bytes, and the driver has accepted the pointers.
        unsafe {
            let parameter = |index| *parameters.cast::<u64>().add(index);
            Some(match call {
                Call::CreateMemory => {
                    // This is the start of `CUmemAllocationProp`.
                    let [_, _, location, device] = *(parameter(2) as *const [u32; 4]);
                    let handle = *(parameter(0) as *const u64);
                    (location == ON_DEVICE).then_some(Self::Created { handle, device })?
                }
                Call::ReleaseMemory => Self::Released { handle: parameter(0) },
                Call::Map => {
                    Self::Mapped { address: parameter(0), bytes: parameter(1), handle: parameter(3) }
                }
                Call::Unmap => Self::Unmapped { address: parameter(0), bytes: parameter(1) },
                _ => return None,
            })
        }
    }
}

#[derive(Default)]
pub struct Mappings {
    /// The GPU of each handle.
    devices: HashMap<u64, u32>,
    /// The GPU and the size of the mapping at each address.
    mapped: BTreeMap<u64, (u32, i64)>,
}

impl Mappings {
    /// Applies a change, and gives its events. One call may unmap many neighbouring mappings.
    pub fn apply(&mut self, change: Change) -> Vec<Event> {
        let mut events = Vec::new();
        match change {
            Change::Created { handle, device } => _ = self.devices.insert(handle, device),
            Change::Released { handle } => _ = self.devices.remove(&handle),
            Change::Mapped { address, bytes, handle } => {
                if let Some(&device) = self.devices.get(&handle) {
                    self.mapped.insert(address, (device, bytes.cast_signed()));
                    events.push(Event::Memory { device, bytes: bytes.cast_signed() });
                }
            }
            Change::Unmapped { address, bytes } => {
                while let Some((&start, &(device, size))) =
                    self.mapped.range(address..address.saturating_add(bytes)).next()
                {
                    self.mapped.remove(&start);
                    events.push(Event::Memory { device, bytes: -size });
                }
            }
        }
        events
    }
}
