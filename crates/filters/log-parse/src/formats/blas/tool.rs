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
        let is_on = |names: &[&str]| self.last_value(command, names).is_some_and(|value| value != "0");
        match self {
            Self::HipBlasLt => self.arguments(command).iter().any(|word| ["-v", "--verify"].contains(word)),
            Self::RocBlas => is_on(&["-v", "--verify"]) || is_on(&["-t", "--test"]),
        }
    }

    /// Whether `command` has this tool time an empty loop, which can still take a microsecond.
    pub fn times_nothing(self, command: &str) -> bool {
        self.last_value(command, &["-i", "--iters"]) == Some("0")
    }

    /// The type of a problem that `command` spells out without naming one.
    pub fn default_precision(self, command: &str) -> Option<&'static str> {
        self.last_value(command, &["-f", "--function", "-m", "-n"])?;
        Some(if self == Self::HipBlasLt { "f16_r" } else { "f32_r" })
    }

    /// The value that `command` gives last to the option with these names.
    pub fn last_value<'a>(self, command: &'a str, names: &[&str]) -> Option<&'a str> {
        self.arguments(command).windows(2).rfind(|pair| names.contains(&pair[0])).map(|pair| pair[1])
    }

    fn arguments(self, command: &str) -> Vec<&str> {
        command.split_once(self.program()).map_or("", |(_, rest)| rest).split_whitespace().collect()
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
