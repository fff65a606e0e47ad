//! MIOpenDriver's command grammar: `MIOpenDriver OP [FLAG VALUE]...`.
//!
//! [`Command`] reads a line as model files, logs and test_perf.py's results spell it. It tells which
//! [`Direction`]s the command runs, and gives a key that is equal for two spellings of one case.

mod command;
mod direction;
mod flags;

pub use command::{Command, PROGRAM, is_program};
pub use direction::Direction;
pub use flags::MEASURING_FLAGS;

/// A solver's name as test_perf.py stores it: `ConvWinoFuryRxS` for `ConvWinoFuryRxS<2-3>`.
pub fn short_solver_name(name: &str) -> &str {
    name.split(|character: char| !character.is_ascii_alphanumeric() && character != '_')
        .next()
        .unwrap_or(name)
}
