//! The two BLAS benchmark programs, and their commands in a log.

use crate::formats::hyperfine;
use crate::parser::LoggedCommand;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    HipBlasLt,
    RocBlas,
}

impl Tool {
    pub fn program(self) -> &'static str {
        if self == Self::HipBlasLt { "hipblaslt-bench" } else { "rocblas-bench" }
    }

    /// Whether `command` asks this tool to check its results.
    pub fn asks_to_verify(self, command: &str) -> bool {
        let Some((_, arguments)) = command.split_once(self.program()) else { return false };
        let words: Vec<&str> = arguments.split_whitespace().collect();
        match self {
            Self::HipBlasLt => words.iter().any(|word| ["-v", "--verify"].contains(word)),
            Self::RocBlas => [["-v", "--verify"], ["-t", "--test"]].iter().any(|names| {
                words.windows(2).rfind(|pair| names.contains(&pair[0])).is_some_and(|pair| pair[1] != "0")
            }),
        }
    }

    /// A command of this tool, as a library logs it or a shell shows it.
    pub fn command_in(self, line: &str) -> Option<LoggedCommand> {
        let (before, arguments) =
            line.split_once(self.program()).filter(|_| !hyperfine::names_a_command(line))?;
        let arguments = shell_words::split(arguments.strip_prefix(' ')?).ok()?;
        if !arguments.first()?.starts_with('-') {
            return None;
        }
        let folder = if before.rsplit(' ').next() == Some("./") { "./" } else { "" };
        let is_shell = |word: &String| word.starts_with(['|', '>', '&']) || word.starts_with("2>");
        let arguments: Vec<String> = arguments.into_iter().take_while(|word| !is_shell(word)).collect();
        let key = format!("{} {}", self.program(), shell_words::join(&arguments));
        Some(LoggedCommand { key, words: [vec![format!("{folder}{}", self.program())], arguments].concat() })
    }
}
