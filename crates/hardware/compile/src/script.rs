//! Any shell command as a compiler.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};
use child::End;

use crate::artifact::{Artifact, Failure, Outcome};
use crate::cache::Cache;
use crate::compilers::process;
use crate::inputs::as_path;
use crate::{trouble, words};

/// Names the file in which a command lists what it read.
const DEPENDS_VARIABLE: &str = "KERNEL_DEPENDS";
/// Names one run, during which the compiler is taken to stay as it is.
const RUN_VARIABLE: &str = "KERNEL_CACHE_RUN";
/// The starts of the names of variables that tool chains read.
const RELEVANT: &str = "PATH LD_ PYTHON CC CXX CFLAGS CPPFLAGS LDFLAGS CPATH C_INCLUDE_ CPLUS_INCLUDE_ LIBRARY_PATH \
                        COMPILER_PATH GCC_ AKG_ MS_ TVM_ MLIR_ LLVM_ SYMBOLIC_TILING CUDA_ NVCC HIP ROCM_ ASCEND_ BISHENG";
/// The variables that differ from job to job, and say nothing about the code.
const PER_JOB: [&str; 7] = ["_", "PWD", "OLDPWD", "SHLVL", "TMPDIR", "DEVICE_ID", DEPENDS_VARIABLE];
/// A file of this many bytes or more is not searched for the names of variables.
const SCRIPT_LIMIT: u64 = 1 << 20;

/// A command that turns one text into files in its current folder, which starts empty.
pub struct Script<'a> {
    /// The command line for `sh -c`. It gets the source's path as `$1`.
    pub command: &'a str,
    /// The source's file name.
    pub file_name: &'a str,
    /// The source.
    pub text: &'a str,
    /// The variable that gets the source's path too.
    pub path_variable: &'a str,
    /// Further variables for the command's environment.
    pub variables: &'a [(&'a str, &'a str)],
    /// Whatever else the result depends on.
    pub context: &'a str,
    /// How long it may take.
    pub timeout: Duration,
}

impl Script<'_> {
    /// The folder that the command made, now or earlier. Only one that `check` accepts is kept.
    pub fn run(
        &self,
        cache: &Cache,
        check: impl FnOnce(&Path) -> Result<(), String>,
    ) -> Result<Outcome<Artifact>> {
        let command = words::anchored(self.command);
        let mut watched = words::paths(&command);
        let environment = self.environment(&command, &watched);
        let mut key = [&command, self.file_name, self.text, self.context].map(str::as_bytes).to_vec();
        key.extend(environment.iter().flat_map(|(name, value)| [name.as_bytes(), value.as_encoded_bytes()]));
        let run = env::var_os(RUN_VARIABLE).filter(|run| !run.is_empty());
        cache.folder(&key, run.as_deref(), |folder| {
            let scratch = child::Scratch::new().map_err(trouble::in_temporary_folder)?;
            let (source, depends) = (scratch.path().join(self.file_name), scratch.path().join("depends"));
            fs::write(&source, self.text).with_context(|| format!("cannot write {}", source.display()))?;
            let mut shell = Command::new("/bin/sh");
            shell.arg("-c").arg(cli::paths::from_text(&command)).arg("sh").arg(&source).current_dir(folder);
            shell.envs(self.variables.iter().copied()).env(self.path_variable, &source);
            shell.env(DEPENDS_VARIABLE, &depends);
            let (end, log) = process::run(shell, scratch.path(), Some(self.timeout))?;
            if end != End::Exited(0) {
                return Ok(Err(Failure::new(process::complaint("the compile command", &end), log)));
            }
            if let Err(reason) = check(folder) {
                return Ok(Err(Failure { reason, log }));
            }
            // Any program may start others or load libraries, so only the command knows what it is made of.
            let listed = fs::read(depends).unwrap_or_default();
            if listed.trim_ascii().is_empty() {
                return Ok(Ok((
                    log,
                    Err(format!("the compile command lists nothing in ${DEPENDS_VARIABLE}")),
                )));
            }
            for path in listed.split(|&byte| byte == b'\n').map(as_path) {
                if path.is_absolute() && !path.starts_with(folder) && !path.starts_with(scratch.path()) {
                    add_tree(path.into(), &mut watched);
                }
            }
            Ok(Ok((log, Ok(watched))))
        })
    }

    /// The variables that tool chains read, and those that the command or a script among `paths` mentions.
    fn environment(&self, command: &str, paths: &[PathBuf]) -> BTreeMap<String, OsString> {
        let is_short =
            |path: &&PathBuf| path.metadata().is_ok_and(|file| file.is_file() && file.len() < SCRIPT_LIMIT);
        let scripts: Vec<String> =
            paths.iter().filter(is_short).filter_map(|path| fs::read_to_string(path).ok()).collect();
        let texts = scripts.iter().map(String::as_str).chain([command]);
        let mentioned: HashSet<&str> =
            texts.flat_map(|text| text.split(|letter| !shell::is_in_name(letter))).collect();
        let matters = |name: &str| {
            let is_per_job = PER_JOB.contains(&name)
                || name.starts_with("GPU_POOL_")
                || name.ends_with("_VISIBLE_DEVICES");
            !is_per_job
                && (mentioned.contains(name) || RELEVANT.split(' ').any(|start| name.starts_with(start)))
        };
        let inherited = env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value)));
        let own = self.variables.iter().map(|&(name, value)| (name.into(), value.into()));
        inherited.filter(|(name, _)| matters(name)).chain(own).collect()
    }
}

/// Adds `path`, or the files below it. Links to folders within it are not followed.
fn add_tree(path: PathBuf, paths: &mut Vec<PathBuf>) {
    let Ok(entries) = fs::read_dir(&path) else { return paths.push(path) };
    for entry in entries.flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            add_tree(entry.path(), paths);
        } else {
            paths.push(entry.path());
        }
    }
}
