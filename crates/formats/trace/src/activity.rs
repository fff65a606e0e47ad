//! What a GPU did at one time, as any source of traces tells it.

use std::fmt;

use crate::geometry::Geometry;

/// One launch of a kernel, one copy or one memset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Activity<'a> {
    /// What ran.
    pub what: What<'a>,
    /// Any number that tells the job's processes apart.
    pub process: u32,
    /// Any number that tells the job's GPUs apart, and is the same for one GPU in all processes.
    pub device: u32,
    /// The stream or queue, within the process.
    pub stream: u64,
    /// When it began, on a clock that the whole trace shares.
    pub start_ns: u64,
    /// When it ended.
    pub end_ns: u64,
    /// Whether a graph launched it, if the source tells.
    pub is_in_graph: Option<bool>,
}

/// The work of an [`Activity`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum What<'a> {
    /// A kernel.
    Kernel {
        /// Its name, which may be mangled.
        name: &'a str,
        /// The shape of the launch.
        geometry: Option<Geometry>,
        /// What the kernel needs of a multiprocessor.
        resources: Resources<&'a str>,
    },
    /// A copy.
    Copy {
        /// The memory that was read.
        from: Memory,
        /// The memory that was written.
        to: Memory,
        /// How much it moved.
        bytes: Option<u64>,
    },
    /// A memset.
    Memset {
        /// How much it filled.
        bytes: Option<u64>,
    },
}

impl<'a> What<'a> {
    /// What a source lists as a kernel. AMD's runtime does some copies and memsets with kernels of its own.
    pub fn kernel(name: &'a str, geometry: Option<Geometry>, resources: Resources<&'a str>) -> Self {
        match name.strip_prefix("__amd_rocclr_") {
            Some(task) if task.starts_with("fill") => Self::Memset { bytes: None },
            Some(task) if task.starts_with("copy") => {
                Self::Copy { from: Memory::Unknown, to: Memory::Unknown, bytes: None }
            }
            _ => Self::Kernel { name, geometry, resources },
        }
    }

    /// The `part` of a copy or memset.
    pub(crate) fn copy_part(self) -> Option<String> {
        match self {
            Self::Kernel { .. } => None,
            Self::Copy { from, to, .. } => Some(format!("copy from {from} to {to}")),
            Self::Memset { .. } => Some("memset".into()),
        }
    }
}

/// What a kernel needs of a multiprocessor, as far as the source tells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Resources<Text> {
    /// Registers of one thread.
    pub registers: Option<u64>,
    /// Shared memory of one block, static and dynamic.
    pub shared_bytes: Option<u64>,
    /// The stack of one thread, which holds what spills.
    pub stack_bytes: Option<u64>,
    /// A hash of the kernel's machine code.
    pub code: Option<Text>,
}

/// One end of a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Memory {
    /// A GPU's own memory.
    Device,
    /// Host memory that is locked in place.
    Pinned,
    /// Ordinary host memory.
    Pageable,
    /// Host memory, of which the source does not say whether it is pinned.
    Host,
    /// Memory that moves between the host and the GPUs on demand.
    Managed,
    /// The source does not say.
    Unknown,
}

impl Memory {
    /// The memory that a profiler calls `name`, such as `Pinned` or `Device Static`.
    pub fn named(name: &str) -> Self {
        match name.split(' ').next().unwrap_or(name).to_ascii_lowercase().as_str() {
            "device" | "array" => Self::Device,
            "pinned" => Self::Pinned,
            "pageable" => Self::Pageable,
            "host" => Self::Host,
            "managed" | "unified" => Self::Managed,
            _ => Self::Unknown,
        }
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Device => "device",
            Self::Pinned => "pinned",
            Self::Pageable => "pageable",
            Self::Host => "host",
            Self::Managed => "managed",
            Self::Unknown => "unknown",
        })
    }
}

/// What a source knows of the whole run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Facts {
    /// The GPU's model.
    pub device_name: Option<String>,
    /// How many multiprocessors the GPU has.
    pub multiprocessors: Option<u64>,
    /// The driver's version.
    pub driver: Option<String>,
    /// The GPU libraries with their versions, as in `cublas 13.0.2, cudnn 9.12`.
    pub libraries: Option<String>,
    /// The most memory that was held on one GPU.
    pub peak_device_bytes: Option<u64>,
}
