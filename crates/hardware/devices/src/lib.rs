//! Finds devices, keeps within the masks that this process inherited, and pins a job to one device.
//!
//! [`Kind`] lists the families of devices with what other crates need to know of each, and a [`Label`] such
//! as `cuda:1` names a device in records and in a job's environment. No crate outside `hardware` spells a
//! vendor's name or takes a label apart.
//!
//! A [`Selection`] is the user's `--devices` list. It is resolved on a [`Machine`], which stands for the
//! environment, the vendors' tools and sysfs. Each module in `vendors` knows one vendor's listing and the
//! rules of its masks. A [`Topology`] says which devices are close to each other.

mod compilers;
mod device;
mod distance;
mod endings;
mod job;
mod kfd;
mod kind;
mod label;
mod machine;
mod pci;
mod presence;
mod processor;
mod selection;
mod topology;
mod vendors;
mod visible;

pub use compilers::GPU_COMPILERS;
pub use device::{Details, Device, name_in_vllm};
pub use endings::{COMPILED_ENDINGS, GPU_SOURCE_ENDINGS};
pub use job::{HOST_VARIABLE, LABEL_VARIABLE, NAME_VARIABLE, ROUND_VARIABLE, host_name, leased_label};
pub use kfd::kfd_gpus;
pub use kind::{Kind, MASKS_THAT_SLURM_LEAVES};
pub use label::Label;
pub use machine::{Machine, ProbeError, ThisMachine};
pub use processor::cpu_name;
pub use selection::{Selection, accelerators};
pub use topology::Topology;
