//! A description's kernels, compiled and ready to call.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use compile::{Compiler, Request, file_types};
use devices::Kind;
use runtimes::Launch;

use super::arguments;
use super::defines::Defines;
use super::document::Description;
use super::schema::{Convention, Formula, Kernel};
use crate::artifact::Built;
use crate::plan::Call;
use crate::target::Target;
use crate::worker::Job;

impl Description {
    /// The kernel for a kind of device: `[kernel]`, changed by the tables for that kind.
    pub fn kernel_for(&self, kind: Kind) -> Kernel {
        let for_gpus = self.file.gpu.as_ref().filter(|_| kind.is_gpu());
        self.file.kernel.clone().with(for_gpus).with(self.file.by_kind.get(&kind))
    }

    /// The kinds that there is a source for, GPUs first. `replacement` is the source for all.
    pub fn kinds(&self, replacement: Option<&PathBuf>) -> Vec<Kind> {
        let has_source = |&kind: &Kind| {
            let kernel = self.kernel_for(kind);
            let is_for = |source| file_types::kinds_for(source).contains(&kind);
            let has_compiler = kernel.compiler.is_none_or(|compiler| compiler.device_kind() == kind);
            replacement.or(kernel.source.as_ref()).is_some_and(|source| is_for(source) && has_compiler)
        };
        Kind::ALL.iter().copied().filter(has_source).collect()
    }

    /// The kernel's source text, or nothing if there is none to read.
    pub fn code_of(&self, kernel: &Kernel) -> String {
        let source = kernel.source.as_ref().filter(|path| !file_types::is_compiled(path));
        let code = source.and_then(|path| config::Source::read(&self.folder.join(path)).ok());
        code.map(|code| code.text).unwrap_or_default()
    }

    /// Compiles `kernel`, unless its launch is impossible. See [`Built::new`] for `meanwhile`.
    pub fn build(
        &self,
        job: &Job<'_>,
        target: &Target,
        kernel: &Kernel,
        defines: &Defines<'_>,
        meanwhile: impl FnOnce(),
    ) -> Result<(Call, Built)> {
        let missing =
            |key: &str| format!("{}: the kernel for {} has no {key}", self.source.name, target.kind.name());
        let entry = kernel.entry.clone().with_context(|| missing("entry"))?;
        let is_array = kernel.convention == Some(Convention::Array);
        let convention = if is_array { runtimes::Convention::Array } else { runtimes::Convention::Direct };
        let mut launch = Launch::new(entry.clone(), convention);
        if target.kind.is_gpu() {
            launch.grid = extents(kernel.grid.as_ref().with_context(|| missing("grid"))?, defines)?;
            launch.block = extents(kernel.block.as_ref().with_context(|| missing("block"))?, defines)?;
            if let Some(formula) = &kernel.shared {
                let counts = defines.counts(formula)?;
                let bytes =
                    counts.first().filter(|_| counts.len() == 1).and_then(|&bytes| bytes.try_into().ok());
                launch.shared = bytes.ok_or_else(|| {
                    defines.fault(formula, format!("{counts:?} is no size of shared memory"))
                })?;
            }
        }
        let arguments = arguments::of_call(&self.file.arguments, defines)?;
        let compiler = kernel.compiler.unwrap_or(Compiler::default_for(target.kind));
        let usual_options = if compiler == Compiler::Cc { vec!["-O2".into()] } else { Vec::new() };
        let request = Request {
            compiler,
            source: self.folder.join(kernel.source.as_ref().with_context(|| missing("source"))?),
            arch: kernel.arch.clone(),
            defines: defines.macros(),
            include_dirs: kernel.include.iter().flatten().map(|folder| self.folder.join(folder)).collect(),
            options: kernel.options.clone().unwrap_or(usual_options),
            // Run-time compilers find a C++ kernel by its plain name too.
            names: if compiler.is_library() { vec![entry] } else { Vec::new() },
            ..Request::default()
        };
        let built = Built::new(job, target, request, &mut launch, meanwhile)?;
        Ok((Call { launch, arguments, workspaces: Vec::new() }, built))
    }
}

fn extents(formula: &Formula, defines: &Defines<'_>) -> Result<[u32; 3]> {
    let (counts, mut extents) = (defines.counts(formula)?, [1; 3]);
    ensure!((1..=3).contains(&counts.len()), defines.source.error(formula, "expected one to three extents"));
    for (extent, &count) in extents.iter_mut().zip(&counts) {
        let fitting = u32::try_from(count).ok().filter(|&count| count > 0);
        *extent = fitting.ok_or_else(|| defines.fault(formula, format!("{counts:?} cannot be launched")))?;
    }
    Ok(extents)
}
