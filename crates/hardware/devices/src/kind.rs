//! The families of devices, and what other crates need to know of each.

use std::fmt;
use std::str::FromStr;

pub(crate) const CUDA_MASK: &str = "CUDA_VISIBLE_DEVICES";
pub(crate) const ROCR_MASK: &str = "ROCR_VISIBLE_DEVICES";
const HIP_MASK: &str = "HIP_VISIBLE_DEVICES";
/// The variables that pick from the GPUs that [`ROCR_MASK`] leaves. The first of them that is set counts.
pub(crate) const HIP_MASKS: [&str; 3] = [HIP_MASK, CUDA_MASK, "GPU_DEVICE_ORDINAL"];
pub(crate) const ASCEND_MASK: &str = "ASCEND_RT_VISIBLE_DEVICES";

/// The masks that Slurm does not set for a job step. One that is inherited from the submitting machine would
/// pass through to the node and hide the step's device.
pub const MASKS_THAT_SLURM_LEAVES: &[&str] = &[HIP_MASK];

/// A family of devices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

/// What sets one kind apart from the others.
struct Facts {
    name: &'static str,
    is_gpu: bool,
    /// The variable that lists the devices which a job sees.
    mask: Option<&'static str>,
    /// Other masks, which count within `mask`. A pinned job must not inherit them, or it would see no device.
    inner_masks: &'static [&'static str],
    /// The variable in which programs expect the index of their device among the visible ones.
    index_variable: Option<&'static str>,
}

impl Kind {
    /// Every kind, in the order in which `auto` tries them. The CPU comes last.
    pub const ALL: &[Self] = &[Self::Cuda, Self::Rocm, Self::Ascend, Self::Cpu];

    fn facts(self) -> Facts {
        let plain = Facts { name: "cpu", is_gpu: false, mask: None, inner_masks: &[], index_variable: None };
        match self {
            Self::Cuda => Facts { name: "cuda", is_gpu: true, mask: Some(CUDA_MASK), ..plain },
            Self::Rocm => {
                Facts { name: "rocm", is_gpu: true, mask: Some(ROCR_MASK), inner_masks: &HIP_MASKS, ..plain }
            }
            Self::Ascend => {
                Facts { name: "ascend", mask: Some(ASCEND_MASK), index_variable: Some("DEVICE_ID"), ..plain }
            }
            Self::Cpu => plain,
        }
    }

    /// Every kind but the CPU, in the order of [`Kind::ALL`].
    pub fn accelerators() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(|&kind| kind != Self::Cpu)
    }

    /// The kind that `name` spells, in any letter case.
    pub fn parse(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name().eq_ignore_ascii_case(name))
    }

    /// The kind's name in a device list.
    pub fn name(self) -> &'static str {
        self.facts().name
    }

    /// The names of all kinds, for a help text or a message: `cuda, rocm, ascend or cpu`.
    pub(crate) fn names_in_words() -> String {
        let accelerators: Vec<&str> = Self::accelerators().map(Self::name).collect();
        format!("{} or {}", accelerators.join(", "), Self::Cpu)
    }

    /// Whether its kernels are launched as a grid of blocks of threads.
    pub fn is_gpu(self) -> bool {
        self.facts().is_gpu
    }

    /// The variables to set, or with `None` to remove, so that a job sees only the devices in `mask_value`.
    /// That is one [`Device::token`](crate::Device::token), or several with commas between them.
    pub fn pinning(self, mask_value: &str) -> Vec<(&'static str, Option<String>)> {
        let facts = self.facts();
        let mut variables = Vec::new();
        if let Some(mask) = facts.mask {
            variables.push((mask, Some(mask_value.to_owned())));
        }
        for &mask in facts.inner_masks {
            variables.push((mask, None));
        }
        if let Some(name) = facts.index_variable {
            variables.push((name, Some("0".to_owned())));
        }
        variables
    }

    /// Whether `variable` is one of those that [`Kind::pinning`] sets or removes.
    pub fn is_pinned_by(self, variable: &str) -> bool {
        self.pinning("").iter().any(|(name, _)| *name == variable)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

impl FromStr for Kind {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::parse(name).ok_or_else(|| format!("expected {}", Self::names_in_words()))
    }
}
