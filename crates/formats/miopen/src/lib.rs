//! MIOpenDriver's command grammar: `MIOpenDriver OP [FLAG VALUE]...`.
//!
//! [`Command`] reads a line as model files, logs and test_perf.py's results spell it. It tells which
//! [`Direction`]s the command runs, and gives a key that is equal for two spellings of one case.

mod command;
mod flags;

pub use command::{Command, PROGRAM, is_assignment, is_program};

/// The flags that test_perf.py appends to every command.
pub const MEASURING_FLAGS: [(&str, &str); 5] =
    [("-V", "0"), ("-i", "10"), ("-w", "1"), ("-t", "1"), ("-G", "1")];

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
    /// In the order that the driver runs them.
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

/// A solver's name as test_perf.py stores it: `ConvWinoFuryRxS` for `ConvWinoFuryRxS<2-3>`.
pub fn short_solver_name(name: &str) -> &str {
    name.split(|character: char| !character.is_ascii_alphanumeric() && character != '_')
        .next()
        .unwrap_or(name)
}
