//! What can go wrong in a runtime.

use std::fmt;

/// What went wrong, in a line.
#[derive(Debug)]
pub enum Error {
    /// This machine has no such driver or device.
    Absent(String),
    /// The driver does not work.
    Driver(String),
    /// The kernel's file was refused.
    Image(String),
    /// The kernel could not be started as asked.
    Launch(String),
    /// The kernel failed while it ran.
    Crash(String),
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Absent(text)
        | Self::Driver(text)
        | Self::Image(text)
        | Self::Launch(text)
        | Self::Crash(text)) = self;
        out.write_str(text)
    }
}

impl std::error::Error for Error {}

/// The result of a call into a runtime.
pub type Result<T> = std::result::Result<T, Error>;
