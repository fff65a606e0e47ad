//! MIOpenDriver's output, with the library's log mixed in.
//!
//! `lines` says what one line means, `library` knows the library's own, and `run` gathers the lines of one
//! driver run into an `outcome` for each pass, judged by its `checks`. This module finds where runs begin.

mod checks;
mod fact;
mod library;
mod lines;
mod outcome;
mod run;

use miopen::{Command, PROGRAM};

use crate::parser::{Format, Found, LoggedCommand, Parse};
use fact::{Fact, Mention};
use run::Run;

pub const FORMAT: Format = Format {
    name: "miopen",
    clues: &[
        "MIOpen",
        "Elapsed: ",
        "Conv. Algorithm: ",
        "{\"performance\"",
        "() FAILED",
        "Invalid Base Input",
    ],
    parser: |case| Box::new(Parser { given: case.and_then(Command::parse), ..Parser::default() }),
    logged_command: Some(logged_command),
    document_keys: &[],
};

/// A command from `MIOPEN_ENABLE_LOGGING_CMD`, spelt as in a model file.
fn logged_command(line: &str) -> Option<LoggedCommand> {
    let (command, _) = lines::command_in(line)?;
    // Whatever follows the flags, such as a progress bar, is not part of it.
    let flags = command.arguments().chunks_exact(2).take_while(|pair| pair[0].starts_with('-')).flatten();
    let words: Vec<String> =
        [format!("./bin/{PROGRAM}"), command.op().to_owned()].into_iter().chain(flags.cloned()).collect();
    Some(LoggedCommand { key: Command::from_words(&words)?.key(), words })
}

/// The longest command that is put together from several lines.
const COMMAND_LIMIT: usize = 1 << 16;

#[derive(Default)]
struct Parser {
    /// The command that printed the log, if it was the driver itself.
    given: Option<Command>,
    run: Option<Run>,
    /// The start of a command whose last line ended in a backslash.
    continued: Option<String>,
}

impl Parse for Parser {
    fn line(&mut self, line: &str, found: &mut Vec<Found>) -> bool {
        let joined = self.continued.take().map(|start| start + line);
        let line = joined.as_deref().unwrap_or(line);
        if let Some(start) = line.trim_end().strip_suffix('\\')
            && start.len() < COMMAND_LIMIT
            && start.contains(PROGRAM)
            && !library::is_log(start)
        {
            self.continued = Some(start.to_owned());
            return true;
        }
        let Some(fact) = lines::read(line) else { return false };
        match fact {
            Fact::Noise => {}
            Fact::Command(command, mention) => self.begin(command, mention, found),
            // Other programs crash and fail in the same words.
            _ if self.run.is_none() && self.given.is_none() && !fact.is_only_ours() => return false,
            _ => {
                if let Some(run) = self.run.take_if(|run| run.already_has(&fact)) {
                    self.run = Some(run.again());
                    run.finish(found);
                }
                self.run.get_or_insert_with(|| Run::new(self.given.clone(), self.given.is_some())).add(fact);
            }
        }
        true
    }

    fn skippable_lines(&self, text: &[u8]) -> input::Span {
        library::skippable_lines(text)
    }

    fn finish(&mut self, found: &mut Vec<Found>) {
        if let Some(run) = self.run.take() {
            run.finish(found);
        }
    }
}

impl Parser {
    fn begin(&mut self, command: Command, mention: Mention, found: &mut Vec<Found>) {
        if mention == Mention::Logged {
            return;
        }
        // One process is one run, however often its command is shown before the results.
        if self.given.is_some() && self.run.as_ref().is_some_and(Run::is_empty) {
            self.run = None;
        }
        self.finish(found);
        self.run = Some(Run::new(Some(command), mention == Mention::Echoed));
    }
}
