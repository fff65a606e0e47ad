//! Trouble with the machine, which is exit 2 and never a command's result.

use std::io::{self, ErrorKind};
use std::{error, fmt};

use rustix::io::Errno;

/// The errors that mean that the machine is out of processes, memory, descriptors or disk, or that a disk fails.
const SHORTAGES: [Errno; 8] = [
    Errno::AGAIN,
    Errno::NOMEM,
    Errno::MFILE,
    Errno::NFILE,
    Errno::NOSPC,
    Errno::DQUOT,
    Errno::ROFS,
    Errno::IO,
];

#[derive(Debug)]
struct Trouble(String);

impl fmt::Display for Trouble {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl error::Error for Trouble {}

/// An error with this message for which [`is_machine_trouble`] holds.
pub fn machine_trouble(message: impl Into<String>) -> io::Error {
    io::Error::other(Trouble(message.into()))
}

/// Whether `error` is the fault of the machine and not of the command, as when no process can be forked.
pub fn is_machine_trouble(error: &io::Error) -> bool {
    match Errno::from_io_error(error) {
        Some(number) => SHORTAGES.contains(&number),
        // An error that was given a message of its own has lost its number, but not its kind.
        None => {
            matches!(
                error.kind(),
                ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::ReadOnlyFilesystem
            ) || error.get_ref().is_some_and(|inner| inner.is::<Trouble>())
        }
    }
}
