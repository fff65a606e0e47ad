//! What all filters have in common at their edges: one exit point ([`main`]), messages on stderr
//! ([`note!`]), output that is replaced atomically ([`Output`]) and a progress bar ([`Progress`]).

mod generate;
mod output;
mod progress;
mod replacement;
pub mod values;

use std::fmt;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::OnceLock;

pub use output::Output;
pub use progress::Progress;

static PROGRAM: OnceLock<String> = OnceLock::new();

/// How a filter that did its job ends. One that could not do it returns an error, which is exit 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Exit 0.
    Good,
    /// Exit 1: the output is complete, and something in it is bad.
    Bad,
    /// Another program's status, passed through.
    Status(u8),
    /// The filter has cleaned up after this signal and now dies of it, so that a calling shell stops too.
    Signal(i32),
}

impl Exit {
    /// [`Exit::Bad`] if `bad`, else [`Exit::Good`].
    pub fn bad_if(bad: bool) -> Self {
        if bad { Self::Bad } else { Self::Good }
    }
}

/// Parses the command line, runs the filter and turns its result into the exit status.
pub fn main<A: clap::Parser>(run: fn(A) -> anyhow::Result<Exit>) -> ExitCode {
    let command = A::command();
    PROGRAM.get_or_init(|| command.get_name().to_owned());
    let result = generate::if_asked(command).unwrap_or_else(|| match A::try_parse() {
        Ok(args) => run(args),
        Err(usage) if usage.use_stderr() => usage.exit(),
        Err(help) => Ok(help.print().map(|()| Exit::Good)?),
    });
    match result {
        Ok(Exit::Good) => ExitCode::SUCCESS,
        Ok(Exit::Bad) => ExitCode::from(1),
        Ok(Exit::Status(status)) => ExitCode::from(status),
        Ok(Exit::Signal(signal)) => {
            let _ = signal_hook::low_level::emulate_default_handler(signal);
            ExitCode::from(128 + signal as u8)
        }
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            note!("{error:#}");
            ExitCode::from(2)
        }
    }
}

/// Whether `error` means only that the reader of our output has left.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|io| io.kind() == io::ErrorKind::BrokenPipe)
}

/// Drops a closed-pipe error, for a filter that must keep its status when its reader leaves.
pub fn ignore_closed_pipe<E: Into<anyhow::Error>>(result: Result<(), E>) -> anyhow::Result<()> {
    result.map_err(Into::into).or_else(|error| if is_closed_pipe(&error) { Ok(()) } else { Err(error) })
}

/// Settles the result of a filter whose exit status is a verdict, and which stops when its reader leaves.
///
/// A failure that it had seen by then is still exit 1. Without one it cannot tell whether the rest would have
/// passed, which is exit 2. Any other result is returned as it is.
pub fn verdict_if_reader_left(result: anyhow::Result<Exit>, has_failed: bool) -> anyhow::Result<Exit> {
    match result {
        Err(error) if is_closed_pipe(&error) && has_failed => Ok(Exit::Bad),
        Err(error) if is_closed_pipe(&error) => {
            anyhow::bail!("the output was closed before the work was done")
        }
        other => other,
    }
}

/// Whether to colour standard output: only on a terminal, and never under `NO_COLOR`.
pub fn use_colour() -> bool {
    io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// `text` with control characters spelt out, so that it cannot move the cursor or break a line.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// The start of `text`, printable and at most about `width` characters, for quoting in a message.
pub fn excerpt(text: &str, width: usize) -> String {
    match text.char_indices().nth(width) {
        Some((end, _)) => printable(&text[..end]) + "...",
        None => printable(text),
    }
}

/// Prints `program: message` on stderr. Unlike `eprintln!`, it survives a closed stderr.
#[macro_export]
macro_rules! note {
    ($($message:tt)*) => { $crate::write_note(format_args!($($message)*)) };
}

#[doc(hidden)]
pub fn write_note(message: fmt::Arguments<'_>) {
    // One write, so that the messages of a pipeline's filters do not mix within a line.
    let line = format!("{}: {message}\n", PROGRAM.get().map_or("gpupipe", String::as_str));
    progress::hidden(|| drop(io::stderr().write_all(line.as_bytes())));
}
