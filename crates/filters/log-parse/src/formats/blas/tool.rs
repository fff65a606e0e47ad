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
