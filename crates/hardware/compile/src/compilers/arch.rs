//! Makes "this device" a definite architecture, before anything is hashed.

use std::io::{BufRead, BufReader};
use std::sync::OnceLock;

use anyhow::{Result, anyhow, ensure};
use devices::{Kind, Selection, ThisMachine};

use crate::request::{Compiler, Request};

const GPU_FLAGS: [&str; 6] =
    ["-arch", "--gpu-architecture", "--offload-arch", "--amdgpu-target", "-gencode", "--generate-code"];

/// The architectures of this process's processor, first NVIDIA GPU and first AMD GPU.
#[derive(Default)]
pub struct Archs([OnceLock<Result<String, String>>; 3]);

impl Archs {
    /// The architecture, and the request's options with the one that selects it.
    pub fn resolve(&self, request: &Request) -> Result<(Option<String>, Vec<String>)> {
        let compiler = request.compiler;
        let mut options = request.options.clone();
        let flag = match compiler.device_kind() {
            Kind::Cuda => "-arch",
            Kind::Rocm => "--offload-arch",
            _ => "-march",
        };
        let mut arch = request.arch.clone();
        if compiler != Compiler::Cc {
            let is_flag = |option: &String| GPU_FLAGS.contains(&option.split('=').next().unwrap_or_default());
            if let Some(at) = options.iter().position(is_flag) {
                ensure!(
                    arch.is_none(),
                    "the architecture is given twice: as such, and by the option {}",
                    options[at]
                );
                let at = if options[at].contains('=') { at } else { at + 1 };
                let Some(option) = options.get_mut(at) else { return Ok((None, options)) };
                if let Some(start) = option.strip_suffix("native") {
                    *option = format!("{start}{}", self.native(compiler)?);
                }
                return Ok((option.rsplit('=').next().map(String::from), options));
            }
            if arch.as_deref().is_none_or(|arch| arch == "native") {
                arch = Some(self.native(compiler)?.into());
            }
        }
        if let Some(arch) = &arch {
            let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "_-+:.".contains(letter);
            ensure!(
                !arch.is_empty() && arch.chars().all(is_allowed),
                "\"{}\" is no architecture",
                cli::excerpt(arch, 80)
            );
            options.insert(0, format!("{flag}={arch}"));
        }
        Ok((arch, options))
    }

    /// What `native` means here.
    pub fn native(&self, compiler: Compiler) -> Result<&str> {
        let found = match compiler.device_kind() {
            Kind::Cuda => self.0[1].get_or_init(|| of_gpu("cuda", "sm_90")),
            Kind::Rocm => self.0[2].get_or_init(|| of_gpu("rocm", "gfx942")),
            _ => self.0[0].get_or_init(of_processor),
        };
        found.as_deref().map_err(|cause| anyhow!("{cause}"))
    }
}

/// A lease masks all other devices, so the first is the leased one.
fn of_gpu(kind: &str, example: &str) -> Result<String, String> {
    let find = || {
        let selection: Selection = kind.parse().map_err(|cause| anyhow!("{cause}"))?;
        let first = selection.resolve(&ThisMachine, true)?.into_iter().next();
        first
            .and_then(|device| device.arch)
            .ok_or_else(|| anyhow!("the {kind} device does not tell its architecture"))
    };
    find().map_err(|cause| format!("{cause:#}; name an architecture, as in --arch {example}"))
}

/// The model and features, from which a compiler works out `-march=native`.
fn of_processor() -> Result<String, String> {
    let file = std::fs::File::open("/proc/cpuinfo")
        .map_err(|error| format!("cannot read /proc/cpuinfo: {error}"))?;
    let first = BufReader::new(file).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let labels = [
        "vendor_id",
        "cpu family",
        "model",
        "cache size",
        "flags",
        "Features",
        "CPU ",
        "cpu\t",
        "isa",
        "uarch",
    ];
    Ok(first.filter(|line| labels.iter().any(|label| line.starts_with(label))).collect())
}
