//! Carries out a [`Plan`] with the back end that it names, and tells which files that read.

use std::path::Path;

use anyhow::Result;

use super::layout::Layout;
use super::plan::{Compiled, Plan, hash_source};
use super::{hidden, library, linked, program};
use crate::artifact::{Failure, Outcome};
use crate::inputs::FilesRead;
use crate::trouble;

/// Compiles to `output`. Every other file that the compiler writes goes to the folder `scratch`.
pub fn run(plan: &Plan<'_>, layout: &Layout, output: &Path, scratch: &Path) -> Result<Outcome<Compiled>> {
    let outcome = run_compiler(plan, layout, output, scratch)?;
    match &outcome {
        Ok(compiled) => trouble::check_success(&compiled.notes.log, scratch)?,
        Err(failure) => trouble::check_failure(failure, scratch)?,
    }
    Ok(outcome)
}

fn run_compiler(
    plan: &Plan<'_>,
    layout: &Layout,
    output: &Path,
    scratch: &Path,
) -> Result<Outcome<Compiled>> {
    let compiler = plan.request.compiler;
    let outcome = if compiler.is_library() {
        library::run(plan, output, scratch)?
    } else {
        program::run(plan, layout, output, scratch)?
    };
    let compiled = match outcome {
        Ok(compiled) => compiled,
        Err(failure) => return Ok(Err(failure)),
    };
    if output.metadata().is_ok_and(|metadata| metadata.len() > 0) {
        return Ok(Ok(compiled));
    }
    let is_virtual = plan.arch.as_ref().is_some_and(|arch| arch.starts_with("compute_"));
    let hint = if is_virtual { "; a cubin needs a real architecture, such as sm_90" } else { "" };
    let reason = format!("{} succeeded but wrote nothing{hint}", compiler.name());
    Ok(Err(Failure { reason, log: compiled.notes.log }))
}

/// What the compile read, or why that cannot be known.
pub fn files_read(plan: &Plan<'_>, compiled: &Compiled, layout: Layout) -> Result<FilesRead, String> {
    let source = &plan.request.source;
    if let Some(reason) = hidden::reason(plan.request, &plan.options) {
        return Err(reason);
    }
    if let Some(script) = &plan.tool.opaque_script {
        return Err(format!("the cache cannot tell what the script {} runs", script.display()));
    }
    if let Some(file) = &compiled.assembled {
        return Err(format!("the assembler reads {}", file.display()));
    }
    let linked = linked::paths(&plan.options, &layout)?;
    if hash_source(source).ok() != Some(plan.source) || !plan.options.is_current() {
        return Err(format!("{} or a file among its options changed during the compile", source.display()));
    }
    let mut search = [layout.search, plan.request.include_dirs.clone(), plan.options.include_dirs()].concat();
    search.extend(plan.tool.include_dirs.iter().cloned());
    if plan.request.compiler.is_library() {
        search.push(library::source_folder(source).into());
    }
    search.sort();
    search.dedup();
    let other_sources = plan.options.sources();
    Ok(FilesRead {
        is_complete: compiled.headers.is_some() && other_sources.is_empty(),
        source_count: 1 + other_sources.len(),
        texts: [vec![source.clone()], other_sources, compiled.headers.clone().unwrap_or_default()].concat(),
        binaries: [layout.files, plan.tool.files.clone(), compiled.libraries.clone(), plan.options.files()]
            .concat(),
        watched: [linked, layout.watched].concat(),
        search,
        preamble: cli::paths::from_text(&(plan.define_lines() + &plan.options.directives()))
            .into_os_string()
            .into_encoded_bytes(),
    })
}
