//! Finds the files that a command uses without naming them: what its scripts and sources name, and what its programs load.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::named::{Name, Names};
use crate::programs;

/// A larger file is not searched for the programs that it names.
const SCRIPT_LIMIT: u64 = 256 << 10;
/// The programs in these folders come with the system, and are not followed.
const SYSTEM_FOLDERS: [&str; 10] = [
    "/bin",
    "/sbin",
    "/lib",
    "/lib64",
    "/usr/bin",
    "/usr/sbin",
    "/usr/lib",
    "/usr/lib64",
    "/usr/share",
    "/usr/include",
];

/// The real paths of the files that `name` leads to, at any depth.
pub fn files(name: &Name, builds: &[PathBuf]) -> BTreeSet<PathBuf> {
    let mut pending = match name {
        Name::Word(word) => [name.files(builds), recipes(word)].concat(),
        Name::Module(module) => of_module(Path::new(""), module),
        Name::Headers(folder) => headers_in(Path::new(folder)),
        // Most programs in a search path never run.
        Name::Folder(_) => Vec::new(),
    };
    let (mut found, mut libraries) = (BTreeSet::new(), Vec::new());
    while let Some(file) = pending.pop() {
        let Ok(file) = file.canonicalize() else { continue };
        if !found.insert(file.clone()) || is_of_the_system(&file) {
            continue;
        }
        match read_script(&file) {
            Some(script) => pending.extend(named_in(&script, file.parent().unwrap_or(&file), builds)),
            None if programs::is_program(&file) => libraries.extend(loaded_by(&file)),
            None => {}
        }
    }
    found.extend(libraries);
    found
}

/// The files that say what is built and run, if `word` names one or is a program that reads one.
fn recipes(word: &str) -> Vec<PathBuf> {
    let is_recipe = [".toml", ".mk", "Makefile"].iter().any(|ending| word.ends_with(ending));
    let names = match word {
        "make" => &["GNUmakefile", "makefile", "Makefile"][..],
        _ if is_recipe => &[word],
        _ => &[],
    };
    names.iter().map(PathBuf::from).filter(|file| file.is_file()).collect()
}

/// The text of `path`, if it is small and no binary file.
fn read_script(path: &Path) -> Option<String> {
    if path.metadata().ok()?.len() > SCRIPT_LIMIT {
        return None;
    }
    fs::read_to_string(path).ok().filter(|text| !text.contains('\0'))
}

fn is_of_the_system(path: &Path) -> bool {
    path.canonicalize().is_ok_and(|real| SYSTEM_FOLDERS.iter().any(|folder| real.starts_with(folder)))
}

fn headers_in(folder: &Path) -> Vec<PathBuf> {
    if is_of_the_system(folder) { Vec::new() } else { programs::below(folder, None, programs::is_header) }
}

/// The code of a Python module in `folder`. A module of a package stands for the whole package.
fn of_module(folder: &Path, module: &str) -> Vec<PathBuf> {
    let Some(top) = module.split('.').find(|part| !part.is_empty()) else { return Vec::new() };
    let is_code = |file: &Path| file.extension().is_some_and(|ending| ending == "py" || ending == "so");
    let mut files = programs::below(&folder.join(top), None, is_code);
    files.push(folder.join(format!("{top}.py")));
    files
}

/// The programs and sources that a script, a recipe or a source in `folder` may run, import, build or include.
fn named_in(script: &str, folder: &Path, builds: &[PathBuf]) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for name in Names::of_script(script).with_folders() {
        match &name {
            Name::Word(word) => {
                // What comes before the first slash may be the script's folder, as in `$HERE/bench`.
                let rest = word.split_once('/').map_or(word.as_str(), |(_, rest)| rest);
                let beside = [folder.join(word), folder.join(rest), folder.join(format!("{word}.py"))];
                let is_code = |file: &PathBuf| programs::is_program(file) || programs::is_source(file);
                files.extend(beside.into_iter().filter(is_code));
                files.extend(recipes(word));
            }
            Name::Module(module) => files.extend(of_module(Path::new(""), module)),
            Name::Headers(headers) => files.extend(headers_in(Path::new(headers))),
            Name::Folder(folder) if is_of_the_system(Path::new(folder)) => continue,
            Name::Folder(_) => {}
        }
        files.extend(name.files(builds));
    }
    for line in script.lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["import" | "from", ref modules @ ..] => {
                let modules = modules.iter().flat_map(|words| words.split(','));
                files.extend(modules.flat_map(|module| of_module(folder, module)));
            }
            // A description lists its folders of headers as `include = ["a", "b"]`.
            ["include", "=", ..] => {
                let quoted = line.split(['"', '\'']).skip(1).step_by(2);
                files.extend(quoted.flat_map(|headers| headers_in(&folder.join(headers))));
            }
            _ => {}
        }
    }
    files.retain(|file| !programs::is_gpupipes(file));
    files
}

/// The libraries that the dynamic loader finds for `program`, through its rpath too.
fn loaded_by(program: &Path) -> Vec<PathBuf> {
    let Ok(output) = Command::new("ldd").arg(program).stdin(Stdio::null()).output() else {
        return Vec::new();
    };
    let listing = cli::paths::bytes_to_text(&output.stdout);
    let paths = listing.lines().filter_map(|line| line.rsplit(" => ").next()?.trim().rsplit_once(" ("));
    paths.filter_map(|(path, _)| cli::paths::from_text(path).canonicalize().ok()).collect()
}
