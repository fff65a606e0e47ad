//! `--compile`: has a shell command make a case's kernel.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use akg::Case;
use anyhow::{Context, Result, bail};
use compile::akg::Backend;
use compile::{Cache, Script};
use devices::Kind;

use super::origin::META_FOLDER;
use crate::artifact::{self, Built, COMPILE_TIMEOUT};
use crate::target::Target;
use crate::worker::Job;

/// What a kernel is compiled for.
pub struct Goal {
    pub kind: Kind,
    pub arch: String,
    /// The CPU's model, for which a compiler may tune. It is empty for other devices.
    pub processor: String,
}

impl Goal {
    pub fn of(target: &Target) -> Self {
        let processor = target.device.name().filter(|_| target.kind == Kind::Cpu).unwrap_or_default();
        Self { kind: target.kind, arch: target.device.arch().unwrap_or_default(), processor }
    }
}

/// The kernel's file, and what keeps it there.
pub fn compile(job: &mut Job<'_>, goal: &Goal, case: &Case, command: &str) -> Result<(PathBuf, Built)> {
    let (name, kind, arch) = (case.name.as_str(), goal.kind, &goal.arch);
    job.enter("compiling")?;
    let layouts: Vec<Vec<u64>> =
        case.arguments().iter().map(|argument| runtimes::layout(&argument.shape)).collect();
    let backend = Backend::of(kind);
    // A static case has its shapes in its text.
    let needs_layouts = case.is_dynamic && backend.compiles_for_layouts();
    let layouts = if needs_layouts { format!("{layouts:?}") } else { String::new() };
    let script = Script {
        command,
        file_name: &format!("{name}.info"),
        text: &backend
            .retarget(&case.text, &case.process, arch)
            .with_context(|| job.case().display().to_string())?,
        path_variable: "AKG_INFO",
        variables: &[
            ("AKG_KERNEL", name),
            ("AKG_DEVICE", kind.name()),
            ("AKG_ARCH", arch),
            ("AKG_DYNAMIC", if case.is_dynamic { "1" } else { "" }),
            ("AKG_LAYOUTS", &layouts),
            ("KERNEL_META_DIR", META_FOLDER),
            ("MS_COMPILER_CACHE_PATH", "."),
        ],
        context: &goal.processor,
        timeout: job.args.timeout.max(COMPILE_TIMEOUT),
    };
    let cache = Cache::from_env()?;
    let made = match script.run(&cache, |folder| kernel_file(folder, name, kind).map(drop))? {
        Ok(made) => made,
        // The case's run shows this log, beside its verdict.
        Err(failure) if job.args.prepare.is_some() => bail!(failure.reason),
        Err(failure) => return Err(artifact::failed(failure)),
    };
    if !made.hit {
        let _ = io::stderr().write_all(made.log.as_bytes());
    }
    artifact::note_if_uncached(&made);
    let path = kernel_file(&made.path, name, kind).map_err(anyhow::Error::msg)?;
    if let (Some(to), Some(from)) = (&job.args.keep, path.parent()) {
        // Another compiler's kernel of this name would be found before the new one.
        let kept = to.join(path.file_name().unwrap_or_default());
        for stale in backend.kernel_files(to, name).iter().take_while(|&file| *file != kept) {
            let _ = fs::remove_file(stale);
        }
        copy_files(from, to, &job.case()).map_err(|error| {
            child::machine_trouble(format!("cannot copy the compiler's files to {}: {error:#}", to.display()))
        })?;
    }
    Ok((path, Built::of(cache, made)))
}

/// The compiled kernel among the files that a compile command left in `folder`.
fn kernel_file(folder: &Path, name: &str, kind: Kind) -> Result<PathBuf, String> {
    let places =
        [folder.join(META_FOLDER), folder.into()].map(|folder| Backend::of(kind).kernel_files(&folder, name));
    places.concat().into_iter().find(|path| path.is_file()).ok_or_else(|| {
        let wanted = &Backend::of(kind).kernel_files(Path::new(""), name)[0];
        format!("the compile command left no {}, in its folder or in {META_FOLDER} there", wanted.display())
    })
}

/// Each file is replaced whole, since other cases may have the same name. The cache's own hidden file is left out,
/// and so is a file that would replace the `case`, of which the compiler had only a rewritten copy.
fn copy_files(from: &Path, to: &Path, case: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let target = to.join(entry.file_name());
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        if entry.file_type()?.is_file() && !is_hidden && !cli::would_overwrite(&target, case) {
            let staged = tempfile::NamedTempFile::new_in(to)?;
            fs::copy(entry.path(), staged.path())?;
            staged.persist(target)?;
        }
    }
    Ok(())
}
