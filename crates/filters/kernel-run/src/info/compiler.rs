//! `--compile`: has a shell command make a case's kernel.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use akg::Case;
use anyhow::{Context, Result};
use compile::{BYPASSED, Cache, Script};
use devices::Kind;
use serde_json::{Map, Value, json};

use super::origin::{self, META_FOLDER};
use crate::artifact::{self, Built, COMPILE_TIMEOUT};
use crate::target::Target;
use crate::worker::Job;

/// The kernel's file, and what keeps it there. `shapes` are those of the arguments.
pub fn compile(
    job: &mut Job<'_>,
    target: &Target,
    case: &Case,
    command: &str,
    shapes: &[Vec<usize>],
) -> Result<(PathBuf, Built)> {
    let (name, kind) = (case.name.as_str(), target.kind);
    job.enter("compiling")?;
    let arch = target.device.arch().unwrap_or_default();
    let layouts: Vec<Vec<u64>> = shapes.iter().map(|shape| runtimes::layout(shape)).collect();
    // Elsewhere one dynamic kernel serves all shapes, and a static one has them in its text.
    let layouts = if case.is_dynamic && kind == Kind::Cuda { format!("{layouts:?}") } else { String::new() };
    let script = Script {
        command,
        file_name: &format!("{name}.info"),
        text: &retargeted(case, kind, &arch).with_context(|| job.case().display().to_string())?,
        path_variable: "AKG_INFO",
        variables: &[
            ("AKG_KERNEL", name),
            ("AKG_DEVICE", kind.name()),
            ("AKG_ARCH", &arch),
            ("AKG_DYNAMIC", if case.is_dynamic { "1" } else { "" }),
            ("AKG_LAYOUTS", &layouts),
            ("KERNEL_META_DIR", META_FOLDER),
            ("MS_COMPILER_CACHE_PATH", "."),
        ],
        // A compiler may tune for the processor that it runs on.
        context: &target.device.name().filter(|_| kind == Kind::Cpu).unwrap_or_default(),
        timeout: job.args.timeout.max(COMPILE_TIMEOUT),
    };
    let cache = Cache::from_env()?;
    let made =
        script.run(&cache, |folder| product(folder, name, kind).map(drop))?.map_err(artifact::failed)?;
    if !made.hit {
        let _ = io::stderr().write_all(made.log.as_bytes());
    }
    if let Some(reason) = made.uncached.as_ref().filter(|reason| *reason != BYPASSED) {
        job.record.warn(&format!("the kernel is not cached: {reason}"));
    }
    let path = product(&made.path, name, kind).map_err(anyhow::Error::msg)?;
    if let (Some(to), Some(from)) = (&job.args.keep, path.parent()) {
        copy_files(from, to)
            .with_context(|| format!("cannot copy the compiler's files to {}", to.display()))?;
    }
    Ok((path, Built::of(cache, made)))
}

/// The case's text, as it would be if it had been written for this device.
fn retargeted(case: &Case, kind: Kind, arch: &str) -> Result<String> {
    let is_own = origin::own_kind(case) == kind;
    if is_own && kind != Kind::Cuda {
        return Ok(case.text.clone());
    }
    let mut fields: Map<String, Value> = serde_json::from_str(&case.text)?;
    fields.remove("compute_capability");
    if !is_own {
        fields.insert("process".into(), if kind == Kind::Ascend { "aicore" } else { kind.name() }.into());
        fields.retain(|key, _| !["target_info", "parallel_fusion", "buffer_stitch"].contains(&key.as_str()));
    }
    if let Some(number) = arch.strip_prefix("sm_").and_then(|digits| digits.parse::<u32>().ok()) {
        let mut info = fields.remove("target_info").filter(Value::is_object).unwrap_or(json!({}));
        info["compute_capability"] = format!("{}.{}", number / 10, number % 10).into();
        fields.insert("target_info".into(), info);
    }
    Ok(Value::Object(fields).to_string())
}

fn product(folder: &Path, name: &str, kind: Kind) -> Result<PathBuf, String> {
    let places =
        [folder.join(META_FOLDER), folder.into()].map(|folder| origin::candidates(&folder, name, kind));
    places.concat().into_iter().find(|path| path.is_file()).ok_or_else(|| {
        let wanted = &origin::candidates(Path::new(""), name, kind)[0];
        format!("the compile command left no {}, in its folder or in {META_FOLDER} there", wanted.display())
    })
}

/// Each file is replaced whole, since other cases may have the same name. The cache's own is hidden.
fn copy_files(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if entry.file_type()?.is_file() && !entry.file_name().as_encoded_bytes().starts_with(b".") {
            let staged = tempfile::NamedTempFile::new_in(to)?;
            fs::copy(entry.path(), staged.path())?;
            staged.persist(to.join(entry.file_name()))?;
        }
    }
    Ok(())
}
