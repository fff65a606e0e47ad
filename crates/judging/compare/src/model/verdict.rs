//! The answers that the gate can give for a case.

/// The variants are ordered worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Regressed,
    Failed,
    Missing,
    Undecided,
    Improved,
    New,
    /// A traced kernel that only OLD launches.
    Gone,
    Same,
}

impl Verdict {
    pub const ALL: [Self; 8] = [
        Self::Regressed,
        Self::Failed,
        Self::Missing,
        Self::Undecided,
        Self::Improved,
        Self::New,
        Self::Gone,
        Self::Same,
    ];

    /// Whether it fails the gate unless it is waived.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Regressed | Self::Failed | Self::Missing)
    }

    /// Whether it fails the gate under the strictest options.
    pub fn can_fail(self) -> bool {
        self.is_failure() || self == Self::Undecided
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Regressed => "regressed",
            Self::Failed => "failed",
            Self::Missing => "missing",
            Self::Undecided => "undecided",
            Self::Improved => "improved",
            Self::New => "new",
            Self::Gone => "gone",
            Self::Same => "same",
        }
    }
}

impl From<stats::Decision> for Verdict {
    fn from(decision: stats::Decision) -> Self {
        match decision {
            stats::Decision::Worse => Self::Regressed,
            stats::Decision::Undecided => Self::Undecided,
            stats::Decision::Same => Self::Same,
            stats::Decision::Better => Self::Improved,
        }
    }
}
