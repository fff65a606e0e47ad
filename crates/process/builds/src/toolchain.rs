//! What a build depends on besides its commit and its command: the compilers and the environment.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cli::paths::to_text;
use devices::{GPU_COMPILERS, Kind};
use run_folder::Subject;
use wildmatch::WildMatch;

/// Build systems find these by themselves. Each is asked for its version, since it may be a wrapper or a link
/// to a compiler cache.
const COMPILERS: &str = "cc c++ gcc g++ clang clang++ gfortran rustc";
/// These count by their files alone.
const OTHER_TOOLS: &str = "as ld make cmake ninja go python python3";
/// A file outside the commit that the command names counts if it is a program, a source or has one of these
/// endings. Any other may be a log that the build writes.
const RECIPE_ENDINGS: [&str; 10] =
    ["akefile", ".mk", ".ninja", ".json", ".toml", ".yaml", ".ini", ".cfg", ".patch", ".diff"];
/// These variables name further compilers.
const COMPILER_VARIABLES: [&str; 3] = ["CC", "CXX", "FC"];
/// These variables describe a login, a CI job or gpupipe itself, or hold credentials. Any other may reach the
/// compiler through a build script, and so counts.
const IGNORED_VARIABLES: &str = "\
    _ PWD OLDPWD SHLVL TMPDIR HOSTNAME TERM TERM_* COLORTERM NO_COLOR LS_COLORS COLUMNS LINES DISPLAY WINDOWID STY \
    TMUX* SSH_* VSCODE_* KRB5CCNAME INVOCATION_ID JOURNAL_STREAM *SESSION* *_TTY *_PID *_SOCK *_SOCKET \
    MAKEFLAGS MFLAGS MAKELEVEL MAKE_TERM* GIT_* GITHUB_* RUNNER_* ACTIONS_* CI_* GITLAB_* BUILDKITE* JENKINS_* \
    HUDSON_* JOB_* CHANGE_* BRANCH_NAME EXECUTOR_NUMBER BUILD_ID BUILD_NUMBER BUILD_TAG BUILD_DISPLAY_NAME *_URL \
    SLURM* SRUN_* PBS_* GPU_POOL_* GPUPIPE_* *_TOKEN *_SECRET* *PASSWORD*";

/// Describes the programs and settings with which `command` would build now.
pub fn describe(repository: &git::Repository, command: &str) -> Subject {
    let mut subject = Subject::default();
    let ignored: Vec<WildMatch> = IGNORED_VARIABLES.split(' ').map(WildMatch::new).collect();
    let words: BTreeSet<&str> =
        command.split(|letter: char| !letter.is_alphanumeric() && letter != '_').collect();
    for (name, value) in env::vars_os() {
        let name = to_text(name);
        // The build gets its own PWD, wherever the user stands.
        let is_named = words.contains(name.as_str()) && name != "PWD";
        let is_device_mask = Kind::ALL.iter().any(|kind| kind.is_pinned_by(&name));
        if is_named || !(is_device_mask || ignored.iter().any(|pattern| pattern.matches(&name))) {
            subject.settings.insert(format!("${name}"), to_text(value));
        }
    }
    // Of make's options, only the variables that it passes down change what is built.
    let passed_down = env::var("MAKEFLAGS").unwrap_or_default();
    let assignments = passed_down.split(' ').filter(|word| word.contains('=') && !word.starts_with('-'));
    subject.settings.insert("$MAKEFLAGS".into(), assignments.collect());
    let left_out = repository.ask(&["config", "--get-regexp", r"^submodule\..*\.update$"]);
    subject.settings.insert("the list of submodules to leave out".into(), left_out.unwrap_or_default());
    // `-march=native` compiles for the processor at hand.
    // The names of kept builds hold a hash of this text, so it is spelt as the kernel's whole line.
    let model = devices::cpu_name().map(|name| format!("model name\t: {name}"));
    subject.settings.insert("the processor".into(), model.unwrap_or_default());

    let compilers = compilers();
    for compiler in &compilers {
        subject.settings.insert(format!("the version of {}", to_text(compiler)), version_of(compiler));
    }
    let quoted = shell_words::split(command).unwrap_or_default();
    let variable = |name: &str| env::var(name).ok();
    let expand = |word: &String| shellexpand::env_with_context_no_errors(word, variable).into_owned();
    let quoted: Vec<String> = quoted.iter().map(expand).collect();
    let named: Vec<&str> = quoted.iter().flat_map(|word| input::possible_file_names(word)).collect();
    let is_recipe = |file: &PathBuf| RECIPE_ENDINGS.iter().any(|ending| to_text(file).ends_with(ending));
    subject.case_files = named.iter().copied().filter_map(outside_the_commit).filter(is_recipe).collect();
    let programs = OTHER_TOOLS.split(' ').chain(named).filter_map(outside_the_commit).chain(compilers);
    subject.commands = programs.map(|path| shell_words::quote(&to_text(path)).into_owned()).collect();
    subject
}

fn compilers() -> BTreeSet<PathBuf> {
    let mut names: Vec<String> = COMPILERS.split(' ').map(str::to_owned).collect();
    for variable in COMPILER_VARIABLES.into_iter().chain(GPU_COMPILERS.map(|compiler| compiler.variable)) {
        names.extend(env::var(variable).unwrap_or_default().split_whitespace().map(str::to_owned));
    }
    for compiler in GPU_COMPILERS {
        let toolkit = env::var(compiler.toolkit_variable).unwrap_or(compiler.toolkit.into());
        names.extend([compiler.name.into(), format!("{toolkit}/bin/{}", compiler.name)]);
    }
    names.iter().filter_map(|name| outside_the_commit(name)).collect()
}

/// The file that a word of a command names, unless it is a relative path, which leads into the commit's files.
fn outside_the_commit(word: &str) -> Option<PathBuf> {
    match word.strip_prefix("~/") {
        Some(rest) => Some(env::home_dir()?.join(rest)),
        None if word.starts_with('/') => Some(word.into()),
        None if word.contains('/') => None,
        None => which::which(word).ok(),
    }
}

fn version_of(compiler: &Path) -> String {
    let output = Command::new(compiler).arg("--version").current_dir("/").stdin(Stdio::null()).output();
    output.map(|output| cli::paths::bytes_to_text(&output.stdout)).unwrap_or_default()
}
