//! Where the cases' kernels come from, as options for kernel-run.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use cli::paths::{from_text, to_text};
use run_folder::Subject;

use crate::args::Args;
use crate::variable;

const MLIR_SCRIPT: &str = "akg-compile-mlir";
const MLIR_TOOLS: &str =
    "mindspore-translate akg-opt mlir-translate llc clang++ akg-translate akg-ptx-replace bishengir-compile";

pub struct Kernels {
    /// kernel-run's options. A stored run is known by these words in this order.
    pub options: Vec<String>,
    /// The children's `$KERNEL_META_DIR`.
    pub meta_folder: String,
    /// The folders and commands that make the kernels. A run is not resumed after they have changed.
    builds: Vec<PathBuf>,
    commands: Vec<String>,
}

impl Kernels {
    pub fn new(args: &Args) -> Result<Self> {
        // A current AKG leaves its kernels in .akg.
        let takes_hidden = (args.prebuilt || args.replace_dso)
            && Path::new(".akg").is_dir()
            && !Path::new("akg_kernel_meta").is_dir();
        let mut meta_folder = variable("KERNEL_META_DIR")
            .unwrap_or(if takes_hidden { ".akg" } else { "akg_kernel_meta" }.into());
        let mut options = vec!["--samples".into(), args.samples.to_string()];
        options.extend_from_slice(&args.kernel_run_options);
        if let Some(backend) = &args.backend {
            options.extend(["--device".into(), backend.replace("gpu", "cuda")]);
        }
        let mut compiler = variable("CC").unwrap_or_default();
        let mut commands = vec![format!("cc {compiler} {}", shell_words::join(&args.kernel_run_options))];
        let mut builds = Vec::new();
        if args.replace_dso || args.prebuilt {
            builds.push(from_text(&meta_folder));
            if args.replace_dso {
                let own_folder = if has_custom_in_subfolder(&meta_folder) { "{op}/" } else { "" };
                options.extend(["--kernel".into(), format!("{meta_folder}/{own_folder}{{op}}_custom.so")]);
            }
        } else if args.compile.is_some() || variable("AKG_MLIR_HOME").is_some() || is_command("akg-opt") {
            compiler = args.compile.clone().unwrap_or_else(|| mlir_command(args));
            options.extend(["--compile".into(), compiler.clone()]);
            if !args.clear_tmp {
                options.extend(["--keep".into(), meta_folder.clone()]);
            }
            commands.push(args.compile.clone().unwrap_or(MLIR_TOOLS.into()));
            let classic = variable("AKG_CLASSIC_HOME").map(|home| home + "/mindspore");
            let homes = [variable("AKG_MLIR_HOME"), variable("LLVM_HOME"), classic];
            builds.extend(homes.iter().flatten().map(|home| from_text(home)));
        } else {
            cli::note!(
                "akg-opt was not found (AKG_MLIR_HOME can name its package), so each case needs NAME.c beside it"
            );
            // What an earlier run left there must not pass for the work of today's compiler.
            meta_folder.clear();
            compiler = variable("CC").unwrap_or("cc".into());
        }
        // A compiler for a cluster may be on its nodes alone.
        if args.slurm.is_none() {
            check_compiler(&compiler)?;
        }
        Ok(Self { options, meta_folder, builds, commands })
    }

    /// What a run of `cases` measures.
    pub fn subject(&self, cases: &[String]) -> Subject {
        let sources = cases
            .iter()
            .map(|case| case.strip_suffix(".info").map_or(case.clone(), |stem| format!("{stem}.c")));
        let case_files = cases.iter().cloned().chain(sources).map(|file| from_text(&file)).collect();
        Subject {
            builds: self.builds.clone(),
            commands: self.commands.clone(),
            case_files,
            ..Subject::default()
        }
    }
}

fn has_custom_in_subfolder(meta_folder: &str) -> bool {
    let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files = entries(from_text(meta_folder)).flat_map(|folder| entries(folder.path()));
    files.any(|file| to_text(file.file_name()).ends_with("_custom.so"))
}

fn mlir_command(args: &Args) -> String {
    let mut command = MLIR_SCRIPT.to_owned();
    if args.dump_ir {
        command += " --dump-ir";
    }
    if args.mlir_timing {
        command += " --timing";
    }
    if let Some(level) = args.opt_level {
        command += &format!(" --opt-level {level}");
    }
    if let Some(arch) = &args.arch {
        command += &format!(" --arch {}", shell_words::quote(arch));
    }
    if let Some(file) = args.repo_path.as_deref().map(from_text) {
        // The compiler runs in another folder. The quotes are always there, as in the words of stored runs.
        let file = file.canonicalize().or_else(|_| std::path::absolute(&file)).unwrap_or(file);
        command += &format!(" --repo '{}'", to_text(file).replace('\'', r"'\''"));
    }
    if !args.akg_fusion {
        command += " --no-loop-fusion";
    }
    command
}

/// A missing compiler would fail every case. Only a command that starts with a plain name can be checked.
fn check_compiler(command: &str) -> Result<()> {
    let program = command.split(' ').next().unwrap_or_default();
    let is_plain = !program.is_empty()
        && program.chars().all(|letter| letter.is_alphanumeric() || "_./+-".contains(letter));
    let remedy = if program.starts_with("akg-compile-") {
        "; it is a script that `cargo install` leaves out, so put gpupipe's scripts folder on the PATH"
    } else {
        ""
    };
    ensure!(
        !is_plain || is_command(program) || pipeline::path_of(program).is_ok(),
        "cannot find {program}{remedy}"
    );
    Ok(())
}

/// Whether a shell knows `name`, as a program or as a word of its own such as `cd`.
fn is_command(name: &str) -> bool {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", r#"command -v -- "$0""#, name]).stdout(Stdio::null());
    shell.status().is_ok_and(|status| status.success())
}
