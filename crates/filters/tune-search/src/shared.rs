//! What all jobs of one search have in common.

use std::fs;
use std::sync::atomic::AtomicBool;

use records::tuning::{LOCK_VARIABLE, PARAMETERS_VARIABLE, PROBLEM_VARIABLE};

use crate::args::Args;
use crate::space::{Parameter, Problem};
use crate::turns::Folder;

/// A larger file among the command's words is not taken for a script.
const SCRIPT_LIMIT: u64 = 1 << 20;

pub struct Shared {
    pub folder: Folder,
    /// The variables that every evaluation gets.
    pub environment: Vec<(String, String)>,
    /// Whether a worker had a measurement left over, so that its earlier answers may have been out of step.
    pub is_in_doubt: AtomicBool,
}

impl Shared {
    pub fn new(args: &Args, problem: &Problem, folder: Folder) -> Self {
        let command = text_of_command(args);
        let is_left_to_the_line = |parameter: &&Parameter| {
            parameter.len() > 1 && !parameter.placeholders().iter().any(|word| command.contains(word))
        };
        let parameters = lines(problem.chosen().iter().filter(is_left_to_the_line));
        let environment = vec![
            (LOCK_VARIABLE.into(), cli::paths::to_text(folder.lock_file())),
            (PARAMETERS_VARIABLE.into(), parameters),
            (PROBLEM_VARIABLE.into(), lines(problem.separate.iter().chain(problem.declared_constants()))),
        ];
        Self { folder, environment, is_in_doubt: AtomicBool::new(false) }
    }
}

fn lines<'a>(parameters: impl Iterator<Item = &'a Parameter>) -> String {
    parameters.map(|parameter| parameter.name.as_str()).collect::<Vec<_>>().join("\n")
}

/// The command's words, and the text of the scripts among them.
fn text_of_command(args: &Args) -> String {
    let mut text = String::new();
    for word in &args.command {
        text += &word.to_string_lossy();
        if fs::metadata(word).is_ok_and(|file| file.is_file() && file.len() <= SCRIPT_LIMIT) {
            text += &fs::read_to_string(word).unwrap_or_default();
        }
    }
    text
}
