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
    /// It looks worse than its tolerance, but that may be noise. Reports call this `undecided` too.
    LooksWorse,
    /// It looks within its tolerance, but the noise could hide more.
    Undecided,
    /// It is worse beyond the noise, but within its tolerance.
    SlightlyWorse,
    /// It is better by more than its tolerance.
    Improved,
    /// It is better beyond the noise, but within its tolerance.
    SlightlyBetter,
    /// Only NEW has it.
    New,
    /// A traced kernel or copy that only OLD launches.
    Gone,
    /// It is within its tolerance, and no change is proven.
    Same,
}

/// What a verdict means for the gate, under the user's policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It fails the gate.
    Fails,
    /// It keeps the gate from passing.
    CannotTell,
    /// It is a kernel that is clearly slower, in a job whose total or busy time fails the gate.
    ExplainsTotal,
    /// It is not shown to be good, but does not count: it is waived, undecided, or a kernel that is not to blame.
    Excused,
    /// Nothing is wrong with it.
    Passes,
}

impl Outcome {
    /// Whether the gate cannot pass with it.
    pub fn blocks(self) -> bool {
        matches!(self, Self::Fails | Self::CannotTell)
    }
}

impl Verdict {
    /// Whether it fails the gate unless it is waived.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Regressed | Self::Failed | Self::Missing)
    }

    /// Whether it fails the gate under the strictest options.
    pub fn can_fail(self) -> bool {
        self.is_failure() || self.is_open() || self == Self::Untrusted
    }

    /// Whether its samples allow both a pass and a regression.
    pub fn is_open(self) -> bool {
        matches!(self, Self::LooksWorse | Self::Undecided)
    }

    /// Whether it is a proven change within the tolerance.
    pub fn is_slight(self) -> bool {
        matches!(self, Self::SlightlyWorse | Self::SlightlyBetter)
    }

    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Regressed => "regressed",
            Self::Failed => "failed",
            Self::Missing => "missing",
            Self::Untrusted | Self::LooksWorse | Self::Undecided => "undecided",
            Self::SlightlyWorse => "worse",
            Self::SlightlyBetter => "better",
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
            stats::Decision::LooksWorse => Self::LooksWorse,
            stats::Decision::SlightlyWorse => Self::SlightlyWorse,
            stats::Decision::SlightlyBetter => Self::SlightlyBetter,
            stats::Decision::Same => Self::Same,
            stats::Decision::Better => Self::Improved,
        }
    }
}
