//! Where a case's kernel comes from, and so which devices it can run on.

use std::path::{Path, PathBuf};

use akg::Case;
use anyhow::{Result, bail};
use devices::Kind;

use crate::artifact;
use crate::worker::Job;

/// AKG's folder of compiled kernels, unless `$KERNEL_META_DIR` names another.
pub const META_FOLDER: &str = "akg_kernel_meta";

pub enum Origin<'a> {
    File(PathBuf),
    Command(&'a str),
}

impl<'a> Origin<'a> {
    /// The kernel, and the kinds of device for it with the likeliest first.
    pub fn of(job: &Job<'a>, case: &Case) -> Result<(Self, Vec<Kind>)> {
        let wanted = job.args.device.unwrap_or(own_kind(case));
        if let Some(command) = &job.args.compile {
            return Ok((Self::Command(command), vec![wanted]));
        }
        let path = match &job.args.kernel {
            Some(path) => path.to_str().map_or(path.clone(), |path| path.replace("{op}", &case.name).into()),
            None => look_around(job, case, wanted)?,
        };
        // A shared object for the CPU serves a case from Ascend too, so only AKG's `libK.so` is taken for an NPU's.
        let is_named_so = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"lib"));
        let is_for_npu = wanted == Kind::Ascend
            && artifact::extension(&path) == "so"
            && (job.args.device.is_some() || is_named_so);
        let kinds = if is_for_npu { vec![Kind::Ascend] } else { artifact::kinds_for(&path).into() };
        Ok((Self::File(path), kinds))
    }
}

/// The kind of device that the case was written for.
pub fn own_kind(case: &Case) -> Kind {
    match case.process.as_str() {
        "cuda" => Kind::Cuda,
        "aicore" => Kind::Ascend,
        _ => Kind::Cpu,
    }
}

/// The files in `folder` that could be the kernel `name` for `kind`, in the order in which they count.
pub fn candidates(folder: &Path, name: &str, kind: Kind) -> Vec<PathBuf> {
    let patterns: &[&str] = match kind {
        Kind::Cpu => &["{}.so"],
        Kind::Cuda => &["{}.ptx", "{}.cubin"],
        Kind::Rocm => &["{}.hsaco"],
        Kind::Ascend => &["lib{}.so", "{}.so"],
    };
    patterns.iter().map(|pattern| folder.join(pattern.replace("{}", name))).collect()
}

fn look_around(job: &Job<'_>, case: &Case, wanted: Kind) -> Result<PathBuf> {
    let mut places = Vec::new();
    if job.args.device.is_none_or(|kind| kind == Kind::Cpu) {
        places.push(job.case().with_extension("c"));
    }
    let meta = std::env::var_os("KERNEL_META_DIR").unwrap_or(META_FOLDER.into());
    if !meta.is_empty() {
        places.extend(candidates(meta.as_ref(), &case.name, wanted));
    }
    if let Some(found) = places.iter().find(|path| path.is_file()) {
        return Ok(found.clone());
    }
    let tried: String = places.iter().map(|path| format!("there is no {}; ", path.display())).collect();
    bail!("{}: no kernel for {}: {tried}give --kernel or --compile", job.case().display(), wanted.name())
}
