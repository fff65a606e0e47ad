//! The passes of an operation.

/// One of the passes that a command can time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Direction {
    /// The forward pass.
    Forward,
    /// The gradient of the data.
    BackwardData,
    /// The gradient of the weights.
    BackwardWeights,
}

impl Direction {
    /// All directions, in the order that the driver runs them.
    pub const ALL: [Self; 3] = [Self::Forward, Self::BackwardData, Self::BackwardWeights];

    /// The record's `part`.
    pub fn part(self) -> &'static str {
        match self {
            Self::Forward => "fwd",
            Self::BackwardData => "bwd",
            Self::BackwardWeights => "wrw",
        }
    }

    /// The direction whose `part` this is.
    pub fn from_part(part: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|direction| direction.part() == part)
    }
}
