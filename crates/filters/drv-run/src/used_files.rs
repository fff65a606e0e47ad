//! Finds the programs, scripts and libraries that a run used.
//!
//! The dynamic loader lists what each process loads. It sees no script and no static program, so those are
//! taken from the command's words, and from the scripts that these name.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use input::possible_file_names;
use run_folder::is_program;
use tempfile::TempDir;

use crate::invocation::Invocation;
use crate::relocate::PREFIX_VARIABLE;

/// A larger file is not searched for the programs that it names.
const SCRIPT_LIMIT: u64 = 256 << 10;
/// What the loader says before the path of a library, and before the name of a program.
const LOADER_WORDS: [&str; 2] = ["calling init: ", "transferring control: "];

/// Collects the loader's lists during one run.
pub struct Watch(TempDir);

pub struct UsedFiles {
    /// The files that the command names.
    pub named: BTreeSet<PathBuf>,
    /// The files that its processes loaded, and those that its scripts name.
    pub loaded: BTreeSet<PathBuf>,
    /// Whether the command or its script picks the build's files itself, through the variable.
    pub reads_prefix: bool,
}

impl Watch {
    pub fn start(invocation: &mut Invocation) -> Result<Self> {
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let output = std::path::absolute(folder.path().join("loaded"))?;
        invocation
            .environment
            .extend([("LD_DEBUG".into(), "files".into()), ("LD_DEBUG_OUTPUT".into(), output.into())]);
        Ok(Self(folder))
    }

    pub fn finish(self, invocation: &Invocation) -> UsedFiles {
        let search_path = invocation.variable("PATH").unwrap_or_default();
        let mut used = UsedFiles { named: BTreeSet::new(), loaded: BTreeSet::new(), reads_prefix: false };
        let program = cli::paths::to_text(&invocation.program);
        for word in [&program].into_iter().chain(&invocation.arguments) {
            used.reads_prefix |= word.contains(PREFIX_VARIABLE);
            for name in possible_file_names(word) {
                used.named.extend(on_search_path(name, &search_path).or_else(|| program_at(name)));
            }
        }
        // In a tree, the files that scripts open are seen, and need not be guessed.
        let scripts = used.named.iter().filter(|_| invocation.folder.is_none());
        for script in scripts.filter_map(|path| read_script(path)) {
            used.reads_prefix |= script.contains(PREFIX_VARIABLE);
            let code =
                script.lines().filter(|line| line.starts_with("#!") || !line.trim_start().starts_with('#'));
            let names: Vec<&str> = code.flat_map(possible_file_names).collect();
            let changes_folder = names.iter().any(|name| ["cd", "pushd", "os.chdir"].contains(name));
            let is_certain =
                |name: &&str| name.starts_with('/') || (name.contains(['/', '.']) && !changes_folder);
            used.loaded.extend(names.into_iter().filter(is_certain).filter_map(program_at));
        }
        for list in fs::read_dir(self.0.path()).into_iter().flatten().flatten() {
            for line in cli::paths::bytes_to_text(&fs::read(list.path()).unwrap_or_default()).lines() {
                let Some((_, name)) = LOADER_WORDS.iter().find_map(|words| line.split_once(words)) else {
                    continue;
                };
                // A relative path is of no use, since the process may have changed its folder.
                let path = if name.starts_with('/') {
                    Some(cli::paths::from_text(name))
                } else {
                    on_search_path(name, &search_path)
                };
                used.loaded.extend(path);
            }
        }
        used
    }
}

fn program_at(name: &str) -> Option<PathBuf> {
    std::path::absolute(cli::paths::from_text(name)).ok().filter(|path| is_program(path))
}

fn on_search_path(name: &str, search_path: &OsString) -> Option<PathBuf> {
    if name.contains('/') {
        return None;
    }
    std::env::split_paths(search_path).map(|folder| folder.join(name)).find(|path| child::is_executable(path))
}

fn read_script(path: &Path) -> Option<String> {
    if path.metadata().ok()?.len() > SCRIPT_LIMIT {
        return None;
    }
    fs::read_to_string(path).ok().filter(|text| !text.contains('\0'))
}
