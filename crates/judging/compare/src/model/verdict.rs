//! What the samples show of a case, and what that means for the gate.

/// The variants are ordered worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// It is worse by more than its tolerance.
    Regressed,
    /// It gave no result in NEW.
    Failed,
    /// Only OLD has it.
    Missing,
    /// A side has no sample to trust. Reports call this `undecided` too.
    Untrusted,
    /// The noise hides whether it is within its tolerance.
    Undecided,
    /// It is better by more than its tolerance.
    Improved,
    /// Only NEW has it.
    New,
    /// A traced kernel that only OLD launches.
    Gone,
    /// It is within its tolerance.
    Same,
}

/// What a verdict means for the gate, under the user's policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It fails the gate.
    Fails,
    /// It keeps the gate from passing.
    CannotTell,
    /// It is a kernel that is clearly slower, in a job whose total fails the gate.
    ExplainsTotal,
    /// It is not shown to be good, but does not count: it is waived, undecided, or a kernel that is not to blame.
    Excused,
    /// Nothing is wrong with it.
    Passes,
}

impl Verdict {
    /// Whether it fails the gate unless it is waived.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Regressed | Self::Failed | Self::Missing)
    }

    /// Whether it fails the gate under the strictest options.
    pub fn can_fail(self) -> bool {
        self.is_failure() || matches!(self, Self::Untrusted | Self::Undecided)
    }

    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Regressed => "regressed",
            Self::Failed => "failed",
            Self::Missing => "missing",
            Self::Untrusted | Self::Undecided => "undecided",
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
