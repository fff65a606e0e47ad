//! cc, nvcc and hipcc: drivers that run other programs, and list their headers in a make rule.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::depfile::read_depfile;
use super::locate::{listed, on_path, split};
use super::options::Options;
use super::plan::{Compiled, Plan};
use super::process;
use crate::artifact::Failure;
use crate::request::{Compiler, Request};
use crate::store::Notes;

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

pub fn run(plan: &Plan<'_>, output: &Path, scratch: &Path) -> Result<Result<Compiled, Failure>> {
    let depfile = scratch.join("headers.d");
    let mut command = command(plan, &plan.request.source, plan.all_arguments());
    command.args(["-MD", "-MF"]).arg(&depfile).arg("-o").arg(output);
    let (end, log) = process::run(command, scratch, plan.request.timeout)?;
    if !end.is_success() {
        return Ok(Err(Failure::new(process::complaint(plan.request.compiler.name(), &end), log)));
    }
    let notes = Notes { log, symbols: Vec::new() };
    Ok(Ok(Compiled { notes, headers: read_depfile(&depfile, scratch), libraries: Vec::new() }))
}

/// What a driver is made of, and where it looks.
#[derive(Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Layout {
    pub files: Vec<PathBuf>,
    pub search: Vec<PathBuf>,
    pub library_dirs: Vec<PathBuf>,
}

/// Asks the driver, by having it say what it would do with an empty source.
pub fn probe(plan: &Plan<'_>, scratch: &Path) -> Result<Layout> {
    let source = scratch.join("empty").with_extension(plan.request.extension());
    std::fs::write(&source, "")?;
    let questions: &[&[&str]] = match plan.request.compiler {
        Compiler::Nvcc => &[&["--dryrun"], &["-M", "-Xcompiler=-v"]],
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
        layout.read(&process::run(command, scratch, plan.request.timeout)?.1);
    }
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

impl Layout {
    fn read(&mut self, answer: &str) {
        let mut is_in_list = false;
        for line in answer.lines() {
            if line.ends_with("search starts here:") || line == "End of search list." {
                is_in_list = line.ends_with(':');
            } else if is_in_list {
                self.search.push(line.strip_prefix(' ').unwrap_or(line).into());
            } else if let Some((_, folder)) =
                line.split_once(" directory \"").filter(|_| line.starts_with("ignoring "))
            {
                self.search.push(folder.strip_suffix('"').unwrap_or(folder).into());
            } else if let Some(driver) = line.strip_prefix("COLLECT_GCC=") {
                self.files.extend(on_path(driver));
            } else if let Some(here) = line.strip_prefix("#$ _HERE_=") {
                let parts = ["nvcc", "nvcc.profile", "ptxas", "cudafe++", "fatbinary"];
                self.files.extend(parts.map(|name| Path::new(here).join(name)));
                self.files.extend(listed(&Path::new(here).join("../lib"), "libnvvm.so"));
            } else if let Some(folder) = line.strip_prefix("#$ CICC_PATH=") {
                self.files.push(Path::new(folder).join("cicc"));
            } else if let Some(folder) = line.strip_prefix("#$ NVVMIR_LIBRARY_DIR=") {
                self.files.extend(listed(Path::new(folder), "libdevice"));
            } else if line.starts_with(' ') {
                let words = split(line);
                self.files.extend(words.first().and_then(|program| on_path(program)));
                self.files.extend(words.iter().filter(|word| word.starts_with('/')).map(PathBuf::from));
                self.library_dirs
                    .extend(words.iter().filter_map(|word| word.strip_prefix("-L")).map(PathBuf::from));
            }
        }
    }

    /// A distribution's clang is a small program, and most of the compiler is in shared libraries.
    fn add_llvm(&mut self, scratch: &Path) {
        let is_llvm = |path: &Path| {
            path.file_name().is_some_and(|name| {
                ["clang", "LLVM"].iter().any(|part| name.to_string_lossy().contains(part))
            })
        };
        let Some(clang) = self.files.iter().find(|file| is_llvm(file) && child::is_executable(file)) else {
            return;
        };
        let mut ldd = Command::new("ldd");
        ldd.arg(clang);
        let listing = process::run(ldd, scratch, None).map(|(_, listing)| listing).unwrap_or_default();
        let libraries = listing
            .lines()
            .filter_map(|line| Some(Path::new(line.split_once(" => ")?.1.rsplit_once(" (")?.0)));
        self.files.extend(libraries.filter(|path| is_llvm(path)).map(PathBuf::from));
    }
}
