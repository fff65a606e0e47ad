//! What a gate says in the end.

use anyhow::{Result, bail};
use cli::Exit;

/// The answer for all cases together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// Nothing that counts got worse.
    Passed,
    /// Something that counts got worse, failed or is missing.
    Failed,
    /// Nothing failed, but for this reason the gate cannot pass either.
    CannotTell(String),
}

impl Answer {
    /// The words with which a report gives it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Passed => "PASSED",
            Self::Failed => "FAILED",
            Self::CannotTell(_) => "CANNOT TELL",
        }
    }

    /// Exit 0 or 1, or the error that becomes exit 2.
    pub fn exit(self) -> Result<Exit> {
        match self {
            Self::Passed => Ok(Exit::Good),
            Self::Failed => Ok(Exit::Bad),
            Self::CannotTell(why) => bail!(why),
        }
    }
}
