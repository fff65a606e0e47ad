//! Where a case's kernel comes from, and so which devices it can run on.

use std::path::{Path, PathBuf};

use akg::Case;
use anyhow::{Result, bail};
use compile::akg::{Backend, kind_of_process};
use devices::Kind;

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
        let wanted = job.args.device.unwrap_or(kind_of_process(&case.process));
        if let Some(command) = &job.args.compile {
            return Ok((Self::Command(command), vec![wanted]));
        }
        let path = match &job.args.kernel {
            Some(path) => cli::paths::from_text(&cli::paths::to_text(path).replace("{op}", &case.name)),
            None => find_kernel(job, case, wanted)?,
        };
        let kinds = Backend::of(wanted).kinds_for(&path, job.args.device.is_some());
        Ok((Self::File(path), kinds))
    }
}

/// The kernel of a case that is given none: a C file beside the case, or a file in AKG's folder of kernels.
fn find_kernel(job: &Job<'_>, case: &Case, wanted: Kind) -> Result<PathBuf> {
    let mut places = Vec::new();
    if job.args.device.is_none_or(|kind| kind == Kind::Cpu) {
        places.push(job.case().with_extension("c"));
    }
    let meta = std::env::var_os("KERNEL_META_DIR").unwrap_or(META_FOLDER.into());
    if !meta.is_empty() {
        // A current AKG-MLIR gives each kernel a folder of its own.
        for folder in [PathBuf::from(&meta), Path::new(&meta).join(&case.name)] {
            places.extend(Backend::of(wanted).kernel_files(&folder, &case.name));
        }
    }
    if let Some(found) = places.iter().find(|path| path.is_file()) {
        return Ok(found.clone());
    }
    let tried: String = places.iter().map(|path| format!("there is no {}; ", path.display())).collect();
    bail!("{}: no kernel for {}: {tried}give --kernel or --compile", job.case().display(), wanted.name())
}
