//! Divides a test's part of the false-alarm rate among the rounds of measuring.
//!
//! A case that is measured again gets another chance of a false alarm in each round, so each round may spend
//! only a share. `make bench` checks by simulation that the rounds at 5, 10, ... 30 together stay within the
//! budget.

use crate::constants::{
    FEWEST_CASES_IN_A_ROUND, FIRST_ROUND_SHARE, KEPT_FIRST_ROUND_SHARE, LARGE_SUITE, LATER_ROUND_SHARE,
    SAMPLES_WITH_FULL_SHARE, SMALL_SUITE_SHARE,
};
use crate::pair::Pair;

/// Which look at the samples a test is. Each look is another chance of a false alarm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    /// The caller does not know, so the rounds are guessed from the numbers of samples.
    Unknown,
    /// The look after a round of measuring, in which the open cases got more samples.
    Round {
        /// The number of the round, from 1.
        number: usize,
        /// The samples a side that the first round took. A case with no more was not measured again.
        first_samples: usize,
    },
}

/// How the false-alarm rate is spread over the rounds.
#[derive(Clone, Copy)]
pub enum Rounds {
    /// In a small suite, all cases may be measured again and again.
    SmallSuite,
    /// In a large one, most cases are settled by the `first_samples` of the first round.
    LargeSuite { first_samples: usize, has_later_round: bool },
}

impl Rounds {
    pub fn of(pairs: &[Pair], look: Look) -> Self {
        if pairs.len() < LARGE_SUITE {
            return Self::SmallSuite;
        }
        let counts = pairs.iter().map(Pair::samples_a_side);
        match look {
            Look::Round { number: 1, .. } => {
                Self::LargeSuite { first_samples: usize::MAX, has_later_round: false }
            }
            Look::Round { first_samples, .. } => Self::LargeSuite { first_samples, has_later_round: true },
            Look::Unknown => {
                let first_samples = counts.clone().min().unwrap_or_default();
                let measured_again = counts.filter(|&count| count >= 2 * first_samples).count();
                Self::LargeSuite { first_samples, has_later_round: measured_again >= FEWEST_CASES_IN_A_ROUND }
            }
        }
    }

    /// The share of a test with so many `samples` a side.
    pub fn share(self, samples: usize) -> f64 {
        let fall = (SAMPLES_WITH_FULL_SHARE / samples as f64).min(1.0);
        match self {
            Self::SmallSuite => SMALL_SUITE_SHARE * fall,
            Self::LargeSuite { first_samples, .. } if samples > first_samples => {
                LATER_ROUND_SHARE * fall.sqrt()
            }
            Self::LargeSuite { has_later_round: true, .. } => KEPT_FIRST_ROUND_SHARE * fall.sqrt(),
            Self::LargeSuite { has_later_round: false, .. } => FIRST_ROUND_SHARE * fall.sqrt(),
        }
    }
}
