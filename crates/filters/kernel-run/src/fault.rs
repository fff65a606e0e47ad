//! What is bad about a kernel, as opposed to what keeps us from trying it.

use std::fmt;

use records::Status;

/// An error that is a result: exit 1, not 2.
#[derive(Debug)]
pub struct Fault {
    status: Status,
    reason: String,
}

impl Fault {
    pub fn error(status: Status, reason: impl Into<String>) -> anyhow::Error {
        Self { status, reason: reason.into() }.into()
    }

    /// The status that `error` gives a kernel, or `None` if it says nothing of the kernel.
    pub fn status_of(error: &anyhow::Error) -> Option<Status> {
        error.downcast_ref::<Self>().map(|fault| fault.status).or_else(|| match error.downcast_ref()? {
            runtimes::Error::Absent(_) | runtimes::Error::Driver(_) => None,
            runtimes::Error::Image(_) | runtimes::Error::Launch(_) => Some(Status::Failed),
            runtimes::Error::Crash(_) => Some(Status::Crashed),
        })
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.reason)
    }
}

impl std::error::Error for Fault {}
