//! Finds the programs that commands name, by path or on the `PATH`.
//!
//! Any word may be one, as in `taskset 1 ./bench`, `python3 bench.py` or `LD_PRELOAD=./hook.so`.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::path::{Path, PathBuf};

use input::{COMMAND_LIMIT, Input, Line};
use serde_json::Value;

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
    for word in names.words {
        let files = files_of_word(&word, builds);
        found.insert(word, files);
    }
    for folder in names.search_folders {
        let mut files = programs::entries(&with_home(Path::new(&folder)));
        files.retain(|file| programs::is_program(file));
        found.insert(format!("{folder}/*"), files);
    }
    found
}

/// `path` with the home folder in place of a leading `~`, which a shell leaves alone in `--old=~/v1`.
pub fn with_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}

#[derive(Default)]
struct Names {
    words: BTreeSet<String>,
    /// The folders that a command puts in `PATH`, `LD_LIBRARY_PATH` or a variable like them.
    search_folders: BTreeSet<String>,
}

impl Names {
    /// Reads as far as the pool will. It is the pool that reports a list which cannot be read.
    fn add_list(&mut self, path: &Path) {
        let Ok(input) = Input::open(path) else { return };
        let mut input = input.with_limit(COMMAND_LIMIT);
        let mut line = Line::default();
        while let Ok(true) = input.read(&mut line) {
            if line.is_blank_or_comment() {
                continue;
            }
            let text = String::from_utf8_lossy(line.content());
            let record: Value = serde_json::from_str(&text).unwrap_or_default();
            self.add_command(record["case"].as_str().unwrap_or(&text), NESTING);
        }
    }

    fn add_command(&mut self, command: &str, depth: u32) {
        // A command with an open quote cannot run, but a word with one can still be a path.
        for word in shell_words::split(command).unwrap_or_default() {
            if depth > 0 && word.contains(char::is_whitespace) {
                self.add_command(&word, depth - 1);
            }
            self.add_word(&word);
        }
    }

    fn add_word(&mut self, word: &str) {
        if let Some((_, folders)) = word.split_once("PATH=") {
            self.search_folders.extend(folders.split(':').map(str::to_owned));
        }
        self.words.extend(input::possible_file_names(word).into_iter().map(str::to_owned));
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
