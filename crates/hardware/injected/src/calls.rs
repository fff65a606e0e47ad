//! The functions of the driver that are watched.
//!
//! They are known by their names, since each release of CUDA adds variants with new callback ids.

use std::ffi::c_void;

/// `CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH`.
const DEVICE_LAUNCH: u64 = 4;

/// What a function of the driver does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    /// It launches one kernel.
    Kernel,
    /// It launches any number of kernels, copies and memsets.
    Graph,
    /// It copies or fills memory.
    Transfer,
    /// It copies to the host, which waits for that.
    ReadBack,
    /// It waits for the GPU.
    Wait,
    BeginCapture,
    EndCapture,
    /// It prepares a graph whose work the GPU itself decides on, of which CUPTI records only a part.
    SteerGraph,
    /// It makes a graph ready. Its third parameter holds the flags.
    InstantiateWithFlags,
    /// It makes a graph ready. Its third parameter points to the flags.
    InstantiateWithParams,
    CreateMemory,
    ReleaseMemory,
    Map,
    Unmap,
}

impl Call {
    /// What the function of this name does, if it is watched.
    pub fn named(function: &str) -> Option<Self> {
        // A suffix such as `_v2` or `_ptsz` names a version, or the variant for per-thread streams.
        let name = function.split('_').next()?.strip_prefix("cu")?;
        Some(match name {
            "LaunchKernel" | "LaunchKernelEx" | "LaunchCooperativeKernel" => Self::Kernel,
            "Launch" | "LaunchGrid" | "LaunchGridAsync" => Self::Kernel,
            "GraphLaunch" | "LaunchCooperativeKernelMultiDevice" => Self::Graph,
            "CtxSynchronize" | "StreamSynchronize" | "EventSynchronize" => Self::Wait,
            "MemcpyDtoH" | "MemcpyAtoH" => Self::ReadBack,
            "GraphConditionalHandleCreate" => Self::SteerGraph,
            "GraphInstantiateWithFlags" => Self::InstantiateWithFlags,
            "GraphInstantiateWithParams" => Self::InstantiateWithParams,
            "MemCreate" => Self::CreateMemory,
            "MemRelease" => Self::ReleaseMemory,
            "MemMap" => Self::Map,
            "MemUnmap" => Self::Unmap,
            _ if name.starts_with("Memcpy") || name.starts_with("Memset") => Self::Transfer,
            _ if name.starts_with("StreamBeginCapture") => Self::BeginCapture,
            _ if name.starts_with("StreamBeginRecapture") => Self::BeginCapture,
            _ if name.starts_with("StreamEndCapture") => Self::EndCapture,
            _ => return None,
        })
    }

    /// Whether the call gives the GPU work.
    pub fn is_launch(self) -> bool {
        matches!(self, Self::Kernel | Self::Graph | Self::Transfer | Self::ReadBack)
    }

    /// What the call does with these parameters: a graph that kernels may launch is steered by the GPU.
    ///
    /// # Safety
    /// `parameters` must be those that CUPTI gives for this call.
    pub unsafe fn given(self, parameters: *const c_void) -> Self {
        // SAFETY: both functions have three parameters of eight bytes.
        let flags = unsafe {
            match self {
                Self::InstantiateWithFlags => parameters.cast::<u64>().add(2).as_ref(),
                Self::InstantiateWithParams => (*parameters.cast::<*const u64>().add(2)).as_ref(),
                _ => None,
            }
        };
        if flags.is_some_and(|flags| flags & DEVICE_LAUNCH != 0) { Self::SteerGraph } else { self }
    }
}
