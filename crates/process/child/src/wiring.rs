//! How a command is connected, and what comes out of it.

/// How a command is connected.
#[derive(Clone, Copy, Debug)]
pub enum Wiring<'a> {
    /// It has our stdin, stdout, stderr and process group, so it can use the terminal.
    Inherit,
    /// It reads `input`; its two outputs come as events.
    Separate {
        /// All that it gets on stdin.
        input: &'a [u8],
    },
    /// It has no input; both outputs come as [`Event::Stdout`], in the order written.
    Merged,
}

/// Something that a running command did.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// It wrote this to stdout.
    Stdout(&'a [u8]),
    /// It wrote this to stderr.
    Stderr(&'a [u8]),
}
