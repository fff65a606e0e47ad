//! Divides a test's part of the false-alarm rate among the rounds of measuring.
//!
//! A case that is measured again gets another chance of a false alarm in each round, so each round may spend
//! only a share. No state is kept between rounds: they are read from the numbers of samples. `make bench`
//! checks by simulation that the rounds at 5, 10, ... 30 together stay within the budget.

use crate::constants::{
    FEWEST_CASES_IN_A_ROUND, FIRST_ROUND_SHARE, KEPT_FIRST_ROUND_SHARE, LARGE_SUITE, LATER_ROUND_SHARE,
    SAMPLES_WITH_FULL_SHARE, UNKNOWN_ROUND_SHARE,
};
use crate::pair::Pair;

/// What the numbers of samples a side tell about the rounds so far.
#[derive(Clone, Copy)]
pub enum Rounds {
    /// In a small suite, all cases may have been measured again and again.
    Unknown,
    /// In a large one, some case is settled in the first round, and so has the `fewest` samples.
    Known { fewest: usize, has_later_round: bool },
}

impl Rounds {
    pub fn of(pairs: &[Pair]) -> Self {
        match pairs.iter().map(Pair::samples_a_side).min() {
            Some(fewest) if pairs.len() >= LARGE_SUITE => {
                let measured_again = pairs.iter().filter(|pair| pair.samples_a_side() >= 2 * fewest).count();
                Self::Known { fewest, has_later_round: measured_again >= FEWEST_CASES_IN_A_ROUND }
            }
            _ => Self::Unknown,
        }
    }

    /// The share of a test with so many `samples` a side.
    pub fn share(self, samples: usize) -> f64 {
        let fall = (SAMPLES_WITH_FULL_SHARE / samples as f64).min(1.0);
        match self {
            Self::Known { fewest, has_later_round: true } if samples == fewest => {
                KEPT_FIRST_ROUND_SHARE * fall.sqrt()
            }
            Self::Known { fewest, .. } if samples == fewest => FIRST_ROUND_SHARE * fall.sqrt(),
            Self::Known { .. } => LATER_ROUND_SHARE * fall.sqrt(),
            Self::Unknown => UNKNOWN_ROUND_SHARE * fall,
        }
    }
}
