//! Text for people: messages on stderr, and users' text made safe for a terminal.

use std::fmt;
use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;

use crate::progress;

/// The filter's name, which starts every message.
pub(crate) static PROGRAM: OnceLock<String> = OnceLock::new();

pub(crate) fn program() -> &'static str {
    PROGRAM.get().map_or("gpupipe", String::as_str)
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
    write_stderr(format!("{}: {message}\n", program()).as_bytes());
}

/// Writes `lines` to stderr as they are, with the progress bar out of their way.
pub fn write_stderr(lines: &[u8]) {
    progress::hidden(|| drop(io::stderr().write_all(lines)));
}

/// The first `most` of `items`, joined by commas, and then how many more there are: `a, b and 3 more`.
pub fn first_few<T: fmt::Display>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(most).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}
