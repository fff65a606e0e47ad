//! What a gate says in the end.

use anyhow::{Result, bail};
use cli::Exit;
use stats::Advice;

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

/// Why the gate cannot tell of something that looks worse, and what would settle it.
pub(super) fn unsettled(advice: Option<Advice>) -> String {
    let advice =
        advice.map_or_else(|| "more samples are needed to decide".into(), |advice| advice.to_string());
    format!(
        "cannot tell: it looks worse than its tolerance, but that may be noise; {advice} \
         (--pass-on-undecided lets it pass)"
    )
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
