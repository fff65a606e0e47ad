//! Finds the programs that commands name, by path or on the `PATH`.
//!
//! Any word may be one, as in `taskset 1 ./bench`, `python3 bench.py` or `LD_PRELOAD=./hook.so`.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::path::{Path, PathBuf};

use input::{COMMAND_LIMIT, Input, Line};

use crate::programs;
use crate::subject::Subject;

/// A word can hold a command of its own, as after `sh -c`. Words are split again to this depth.
const NESTING: u32 = 3;

/// The files that each name in the subject's commands stands for. Most names stand for none.
pub fn files_by_name(subject: &Subject, builds: &[PathBuf]) -> BTreeMap<String, Vec<PathBuf>> {
    let mut names = Names::default();
    for command in &subject.commands {
        names.add_command(command, NESTING);
    }
    if let Some(list) = &subject.command_list {
        names.add_list(list);
    }
    let mut found = BTreeMap::new();
    for name in names.0 {
        let files = name.files(builds);
        match name {
            Name::Word(word) => found.insert(word, files),
            Name::Folder(folder) => found.insert(format!("{folder}/*"), files),
            Name::Module(_) | Name::Headers(_) => None,
        };
    }
    found
}

/// The builds that `command` gives to drv-run, with `--miopen DIR` or `--prefix NAME=DIR`.
pub fn builds(command: &[String]) -> Vec<PathBuf> {
    let mut builds = Vec::new();
    for (index, word) in command.iter().enumerate() {
        let next = command.get(index + 1).map_or("", String::as_str);
        let folder = match word.split_once('=').unwrap_or((word, next)) {
            ("--miopen", folder) => Some(folder),
            ("--prefix", side) => side.split_once('=').map(|(_, folder)| folder),
            _ => None,
        };
        builds.extend(folder.map(|folder| with_home(&cli::paths::from_text(folder))));
    }
    builds
}

/// `path` with the home folder in place of a leading `~`, which a shell leaves alone in `--old=~/v1`.
pub fn with_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}

/// A part of a command that may stand for programs.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Name {
    Word(String),
    /// A folder in which programs are looked for, such as one in `PATH` or `LD_LIBRARY_PATH`.
    Folder(String),
    /// What follows `-m`, which Python takes for a module.
    Module(String),
    /// What follows `-I`, which a compiler takes for a folder of headers.
    Headers(String),
}

impl Name {
    /// The programs and sources of this name, other than gpupipe's own.
    pub fn files(&self, builds: &[PathBuf]) -> Vec<PathBuf> {
        let mut files = match self {
            Self::Word(word) => files_of_word(word, builds),
            Self::Folder(folder) => {
                let entries = programs::entries(&with_home(Path::new(folder)));
                entries.into_iter().filter(|file| programs::is_program(file)).collect()
            }
            Self::Module(_) | Self::Headers(_) => Vec::new(),
        };
        files.retain(|file| !programs::is_gpupipes(file));
        files
    }
}

#[derive(Default)]
pub struct Names(BTreeSet<Name>);

impl Names {
    pub fn of(command: &str) -> Self {
        let mut names = Self::default();
        names.add_command(command, NESTING);
        names
    }

    /// A script may be in any language, so its lines are also cut at every separator.
    pub fn of_script(script: &str) -> Self {
        let mut names = Self::default();
        let is_comment = |line: &str| line.trim_start().starts_with('#') && !line.contains("include");
        for line in script.lines().filter(|line| !is_comment(line)) {
            names.add_command(line, NESTING);
            names.0.extend(input::possible_file_names(line).into_iter().map(|name| Name::Word(name.into())));
        }
        names
    }

    /// These names, and those within each folder among them, as in `cd build && ./bench` or `./run.sh /opt/v2`.
    /// Such a folder is not searched whole, since it may hold a data set or what the jobs write.
    pub fn with_folders(self) -> BTreeSet<Name> {
        let words =
            self.0.iter().filter_map(|name| if let Name::Word(word) = name { Some(word) } else { None });
        let mut within = BTreeSet::new();
        for folder in words.clone().filter(|word| with_home(Path::new(word)).is_dir()) {
            within.extend(["bin", "lib", "lib64"].map(|part| Name::Folder(format!("{folder}/{part}"))));
            within.extend(words.clone().map(|word| Name::Word(format!("{folder}/{word}"))));
        }
        within.extend(self.0);
        within
    }

    /// Reads as far as the pool will. It is the pool that reports a list which cannot be read.
    fn add_list(&mut self, path: &Path) {
        let Ok(input) = Input::open(path) else { return };
        let mut input = input.with_limit(COMMAND_LIMIT);
        let mut line = Line::default();
        while let Ok(true) = input.read(&mut line) {
            if !line.is_blank_or_comment() {
                self.add_command(&shell::command_on(line.content()), NESTING);
            }
        }
    }

    fn add_command(&mut self, command: &str, depth: u32) {
        // A command with an open quote cannot run, but a word with one can still be a path.
        let words = shell_words::split(command).unwrap_or_default();
        for (index, word) in words.iter().enumerate() {
            let value_of = |option: &str| match word.strip_prefix(option) {
                Some("") => words.get(index + 1).map(String::as_str),
                attached => attached,
            };
            if let Some(module) = value_of("-m").filter(|module| module.starts_with(char::is_alphabetic)) {
                self.0.insert(Name::Module(module.into()));
            }
            self.0.extend(value_of("-I").map(|folder| Name::Headers(folder.into())));
            if depth > 0 && word.contains(char::is_whitespace) {
                self.add_command(word, depth - 1);
            }
            if let Some((_, folders)) = word.split_once("PATH=") {
                self.0.extend(folders.split(':').map(|folder| Name::Folder(folder.into())));
            }
            self.0.extend(input::possible_file_names(word).into_iter().map(|name| Name::Word(name.into())));
        }
    }
}

fn files_of_word(word: &str, builds: &[PathBuf]) -> Vec<PathBuf> {
    let path = with_home(Path::new(word));
    let mut files = vec![path.clone()];
    // drv-run takes a relative path from each build, and that path may lead out of the build.
    files.extend(builds.iter().map(|build| build.join(&path)));
    if !word.contains('/') {
        files.extend(which::which(word));
    }
    files.retain(|file| programs::is_program(file) || programs::is_source(file));
    files
}
