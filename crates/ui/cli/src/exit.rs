//! How a filter ends, and what becomes of that when the reader of its output leaves early.

use std::io;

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

/// Whether `error` means only that the reader of our output has left.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|io| io.kind() == io::ErrorKind::BrokenPipe)
}

/// Drops a closed-pipe error, for a filter that must keep its status when its reader leaves.
pub fn ignore_closed_pipe<E: Into<anyhow::Error>>(result: Result<(), E>) -> anyhow::Result<()> {
    match result.map_err(Into::into) {
        Err(error) if is_closed_pipe(&error) => Ok(()),
        other => other,
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    fn failure(kind: io::ErrorKind) -> anyhow::Result<Exit> {
        Err(anyhow::Error::from(io::Error::from(kind)).context("cannot write"))
    }

    #[test]
    fn a_reader_that_left_never_makes_a_pass() {
        assert_eq!(verdict_if_reader_left(failure(io::ErrorKind::BrokenPipe), true).unwrap(), Exit::Bad);
        // `main` would take a closed-pipe error for exit 0.
        let unknown = verdict_if_reader_left(failure(io::ErrorKind::BrokenPipe), false).unwrap_err();
        assert!(!is_closed_pipe(&unknown));
        assert!(verdict_if_reader_left(failure(io::ErrorKind::StorageFull), true).is_err());
    }
}
