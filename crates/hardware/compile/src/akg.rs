//! What AKG's compilers expect and produce for each kind of device.

use std::path::{Path, PathBuf};

use anyhow::Result;
use devices::Kind;
use serde_json::{Map, Value, json};

use crate::file_types;

/// AKG's conventions for one kind of device.
#[derive(Clone, Copy, Debug)]
pub struct Backend {
    kind: Kind,
    /// The value of `process` in a case that was written for it.
    process: &'static str,
    /// The names of a compiled kernel's file, the preferred one first. `{}` stands for the kernel's name.
    file_names: &'static [&'static str],
    /// Whether the case's text names the architecture, so that it must be rewritten for the device at hand.
    names_architecture: bool,
    compiles_for_layouts: bool,
    default_blocks: u32,
}

impl Backend {
    /// The conventions for `kind`.
    pub fn of(kind: Kind) -> Self {
        let plain = Self {
            kind,
            process: kind.name(),
            file_names: &["{}.so"],
            names_architecture: false,
            compiles_for_layouts: false,
            default_blocks: 1,
        };
        match kind {
            Kind::Cuda => Self {
                file_names: &["{}.ptx", "{}.cubin"],
                names_architecture: true,
                compiles_for_layouts: true,
                ..plain
            },
            Kind::Rocm => Self { file_names: &["{}.hsaco"], ..plain },
            // An AKG-MLIR that writes no JSON compiles its Ascend kernels for 40 blocks.
            Kind::Ascend => Self {
                process: "aicore",
                file_names: &["lib{}.so", "{}.o", "{}.so"],
                default_blocks: 40,
                ..plain
            },
            Kind::Cpu => plain,
        }
    }

    /// Whether a dynamic kernel is compiled for its arguments' layouts. Otherwise one kernel serves all shapes.
    pub fn compiles_for_layouts(self) -> bool {
        self.compiles_for_layouts
    }

    /// The number of blocks for a kernel that is queued by a host function, if its JSON has no `blockDim`.
    pub fn default_blocks(self) -> u32 {
        self.default_blocks
    }

    /// The files in `folder` that could be the compiled kernel `name`, the preferred one first.
    pub fn kernel_files(self, folder: &Path, name: &str) -> Vec<PathBuf> {
        self.file_names.iter().map(|pattern| folder.join(pattern.replace("{}", name))).collect()
    }

    /// Whether `path` is an object file that this kind of device loads as it is.
    pub fn is_device_object(self, path: &Path) -> bool {
        self.kind == Kind::Ascend && file_types::extension(path) == "o"
    }

    /// The kinds of device that the kernel at `path` can be for, given a case that is to run on this kind.
    /// `is_chosen_by_user` is false if this kind is merely the one that the case was written for.
    pub fn kinds_for(self, path: &Path, is_chosen_by_user: bool) -> Vec<Kind> {
        if self.is_device_object(path) {
            return vec![self.kind];
        }
        // An Ascend kernel is a shared object, like one for the CPU, and a CPU kernel may serve a case that was
        // written for Ascend. So unless the user says otherwise, only AKG's `libK.so` is taken for an NPU's.
        let has_lib_prefix = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"lib"));
        let is_shared_object = file_types::extension(path) == "so";
        if self.kind == Kind::Ascend && is_shared_object && (is_chosen_by_user || has_lib_prefix) {
            return vec![self.kind];
        }
        file_types::kinds_for(path).into()
    }

    /// The `text` of a case for `process`, as it would be if it had been written for this kind and `arch`.
    pub fn retarget(self, text: &str, process: &str, arch: &str) -> Result<String> {
        let is_own_kind = kind_of_process(process) == self.kind;
        if is_own_kind && !self.names_architecture {
            return Ok(text.into());
        }
        let mut fields: Map<String, Value> = serde_json::from_str(text)?;
        fields.remove("compute_capability");
        if !is_own_kind {
            fields.insert("process".into(), self.process.into());
            fields.retain(|key, _| {
                !["target_info", "parallel_fusion", "buffer_stitch"].contains(&key.as_str())
            });
        }
        if let Some(number) = arch.strip_prefix("sm_").and_then(|digits| digits.parse::<u32>().ok()) {
            let mut info = fields.remove("target_info").filter(Value::is_object).unwrap_or(json!({}));
            info["compute_capability"] = format!("{}.{}", number / 10, number % 10).into();
            fields.insert("target_info".into(), info);
        }
        Ok(Value::Object(fields).to_string())
    }
}

/// The kind of device that a case with this `process` was written for. An unknown one counts as the CPU.
pub fn kind_of_process(process: &str) -> Kind {
    Kind::accelerators().find(|&kind| Backend::of(kind).process == process).unwrap_or(Kind::Cpu)
}
