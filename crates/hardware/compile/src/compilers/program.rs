//! cc, nvcc and hipcc: drivers that run other programs, and list their headers in a make rule.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::depfile::{read_depfile, read_linker_depfile};
use super::layout::Layout;
use super::options::Options;
use super::plan::{Compiled, Plan};
use super::process;
use crate::artifact::{Failure, Outcome};
use crate::request::{Compiler, Request};
use crate::store::Notes;

const HELP_OF_ASSEMBLER: &str = "-Wa,--help";
const HELP_OF_LINKER: &str = "-Wl,--help";

/// Our own arguments, which the user's can override.
pub fn arguments(request: &Request, options: &Options) -> Vec<OsString> {
    let other_kinds =
        ["-ptx", "--ptx", "-fatbin", "--fatbin", "-cubin", "--cubin", "-c", "--compile", "-optix-ir"];
    let words: &[&str] = match request.compiler {
        Compiler::Nvcc if options.has(&other_kinds) => &["-Xptxas=-v"],
        Compiler::Nvcc => &["-cubin", "-Xptxas=-v"],
        Compiler::Hipcc => &["--genco", "-Rpass-analysis=kernel-resource-usage"],
        _ => &["-shared", "-fPIC", "-O2"],
    };
    words.iter().map(OsString::from).collect()
}

fn command(plan: &Plan<'_>, source: &Path, arguments: Vec<OsString>) -> Command {
    let mut command = Command::new(&plan.tool.command[0]);
    command.args(&plan.tool.command[1..]);
    // A language applies to the files after it, and a library to those before it.
    let (mut early, mut late) = (Vec::new(), Vec::new());
    let mut arguments = arguments.into_iter();
    while let Some(word) = arguments.next() {
        match word.as_encoded_bytes() {
            b"-x" => early.extend([word].into_iter().chain(arguments.next())),
            [b'-', b'x', b'c', ..] => early.push(word),
            _ => late.push(word),
        }
    }
    match plan.request.compiler {
        _ if !early.is_empty() => command.args(early),
        Compiler::Nvcc => command.args(["-x", "cu"]),
        Compiler::Hipcc => command.args(["-x", "hip"]),
        _ => &mut command,
    };
    let is_like_option = matches!(source.as_os_str().as_encoded_bytes().first(), Some(b'-' | b'@'));
    command.arg(if is_like_option { Path::new(".").join(source) } else { source.into() }).args(late);
    command
}

pub fn run(plan: &Plan<'_>, layout: &Layout, output: &Path, scratch: &Path) -> Result<Outcome<Compiled>> {
    let [depfile, assembled, linked] =
        ["headers.d", "assembled.d", "linked.d"].map(|name| scratch.join(name));
    let mut command = command(plan, &plan.request.source, plan.all_arguments());
    if layout.has_listing_assembler {
        command.args(["-Xassembler", "--MD", "-Xassembler"]).arg(&assembled);
    }
    if layout.has_listing_linker {
        command.arg("-Xlinker").arg(OsString::from_iter(["--dependency-file=".as_ref(), linked.as_os_str()]));
    }
    command.args(["-MD", "-MF"]).arg(&depfile).arg("-o").arg(output);
    let (end, log) = process::run(command, scratch, plan.request.timeout)?;
    if !end.is_success() {
        return Ok(Err(Failure::new(process::complaint(plan.request.compiler.name(), &end), log)));
    }
    let notes = Notes { log, symbols: Vec::new() };
    Ok(Ok(Compiled {
        notes,
        headers: read_depfile(&depfile, scratch),
        libraries: read_linker_depfile(&linked, scratch),
        assembled: read_by_assembler(plan, &assembled, scratch),
    }))
}

/// The first file in the assembler's list that is no source. The list names those too, without their folders.
fn read_by_assembler(plan: &Plan<'_>, list: &Path, scratch: &Path) -> Option<PathBuf> {
    let sources = [vec![plan.request.source.clone()], plan.options.sources()].concat();
    let is_source = |file: &Path| sources.iter().any(|source| source.file_name() == file.file_name());
    read_depfile(list, scratch)?.into_iter().find(|file| !is_source(file) && file.is_file())
}

/// Asks the driver, by having it say what it would do with an empty source.
pub fn probe(plan: &Plan<'_>, scratch: &Path) -> Result<Layout> {
    let source = scratch.join("empty").with_extension(plan.request.extension());
    std::fs::write(&source, "")?;
    let questions: &[&[&str]] = match plan.request.compiler {
        Compiler::Nvcc => &[&["--dryrun"], &["-M", "-Xcompiler=-v"]],
        Compiler::Cc => &[&["-###"], &["-E", "-v"], &[HELP_OF_ASSEMBLER], &[HELP_OF_LINKER]],
        _ => &[&["-###"], &["-E", "-v"]],
    };
    let mut layout = Layout { files: plan.tool.files.clone(), ..Layout::default() };
    for question in questions {
        let mut arguments = plan.arguments.concat();
        // nvcc takes one phase at a time, and cc no single output for several preprocessed sources.
        let sources = plan.options.sources();
        arguments.retain(|word| !sources.iter().any(|source| source == word));
        if question[0] == "-M" {
            let phases = ["cubin", "ptx", "fatbin", "c", "compile", "optix-ir"];
            arguments.retain(|word| {
                !word
                    .to_str()
                    .and_then(|word| word.strip_prefix('-'))
                    .is_some_and(|word| phases.contains(&word.trim_start_matches('-')))
            });
        }
        let mut command = command(plan, &source, arguments);
        command.args(*question).arg("-o").arg(scratch.join("empty.out"));
        let answer = process::run(command, scratch, plan.request.timeout)?.1;
        // A driver that does not know a question may quote it, so only the words of an answer count.
        match question[0] {
            HELP_OF_ASSEMBLER => layout.has_listing_assembler = answer.contains("--MD FILE"),
            HELP_OF_LINKER => layout.has_listing_linker = answer.contains("--dependency-file"),
            _ => layout.read(&answer),
        }
    }
    layout.add_prefixes(&plan.options);
    if plan.request.compiler == Compiler::Hipcc {
        let real = plan.tool.files[0].canonicalize()?;
        layout.files.extend(["hipcc.pl", "hipcc.bin", "hipvars.pm"].map(|name| real.with_file_name(name)));
    }
    layout.files.retain(|file| file.is_file() && !file.starts_with(scratch));
    layout.files.sort();
    layout.files.dedup();
    layout.add_llvm(scratch);
    Ok(layout)
}
