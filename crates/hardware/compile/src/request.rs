//! What to compile.

use std::path::PathBuf;
use std::time::Duration;

use clap::ValueEnum;

/// A back end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, ValueEnum, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Compiler {
    /// $CC or $CXX, by the source's extension, which makes a shared object
    #[default]
    Cc,
    /// NVIDIA's run-time compiler, which makes a cubin
    Nvrtc,
    /// AMD's run-time compiler, which makes a code object
    Hiprtc,
    /// NVIDIA's nvcc, which makes a cubin
    Nvcc,
    /// AMD's hipcc, which makes an offload bundle
    Hipcc,
}

impl Compiler {
    /// Its name on a command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cc => "cc",
            Self::Nvrtc => "nvrtc",
            Self::Hiprtc => "hiprtc",
            Self::Nvcc => "nvcc",
            Self::Hipcc => "hipcc",
        }
    }

    /// The back end for `kind` that needs the least installed on a machine.
    pub fn default_for(kind: devices::Kind) -> Self {
        match kind {
            devices::Kind::Cuda => Self::Nvrtc,
            devices::Kind::Rocm => Self::Hiprtc,
            devices::Kind::Cpu | devices::Kind::Ascend => Self::Cc,
        }
    }

    /// The kind of device that it compiles for.
    pub fn device_kind(self) -> devices::Kind {
        match self {
            Self::Cc => devices::Kind::Cpu,
            Self::Nvrtc | Self::Nvcc => devices::Kind::Cuda,
            Self::Hiprtc | Self::Hipcc => devices::Kind::Rocm,
        }
    }

    /// The environment variables that say where the compilers are, for a help text.
    pub const VARIABLES: &str = "CC, CXX, NVCC, HIPCC, NVRTC_LIBRARY, HIPRTC_LIBRARY";

    /// Whether it is a library that compiles at run time. Only those take [`Request::names`].
    pub fn is_library(self) -> bool {
        matches!(self, Self::Nvrtc | Self::Hiprtc)
    }
}

/// One compile. Relative paths start at the current folder.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The back end.
    pub compiler: Compiler,
    /// The kernel's file.
    pub source: PathBuf,
    /// The architecture. `None` is the leased device's, and for `cc` the compiler's default.
    pub arch: Option<String>,
    /// Macros. The order of different names does not matter.
    pub defines: Vec<(String, Option<String>)>,
    /// Where to look for headers, in order.
    pub include_dirs: Vec<PathBuf>,
    /// Further words for the compiler, which come last.
    pub options: Vec<String>,
    /// Name expressions, such as `scale<float, 4>`, to instantiate.
    pub names: Vec<String>,
    /// How long the compiler may run.
    pub timeout: Option<Duration>,
}

impl Request {
    /// The defines by name. Those of one name keep their order, since the last one counts.
    pub(crate) fn sorted_defines(&self) -> Vec<&(String, Option<String>)> {
        let mut defines: Vec<_> = self.defines.iter().collect();
        defines.sort_by_key(|(name, _)| name.split(['(', '=', ' ']).next());
        defines
    }

    pub(crate) fn extension(&self) -> &str {
        self.source.extension().and_then(|extension| extension.to_str()).unwrap_or_default()
    }
}
