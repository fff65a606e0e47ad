//! Divides a test's part of the false-alarm rate among the rounds of measuring.
//!
//! A case that is measured again gets another chance of a false alarm in each round, so each round may spend
//! only a share. No state is kept between rounds: they are read from the numbers of samples. `make bench`
//! checks by simulation that the rounds at 5, 10, ... 30 together stay within the budget.

use crate::constants::{
    FIRST_ROUND_SHARE, LARGE_SUITE, LATER_ROUND_SHARE, LEAST_KEPT_FIRST_SHARE, ROUNDS_WITH_FULL_SHARE,
    SAMPLES_WITH_FULL_SHARE, UNKNOWN_ROUND_SHARE,
};
use crate::pair::Pair;

/// What the numbers of samples a side tell about the rounds so far.
#[derive(Clone, Copy)]
pub enum Rounds {
    /// In a small suite, all cases may have been measured again and again.
    Unknown,
    /// In a large one, some case is settled in the first round, and so has the `fewest` samples.
    Known { fewest: usize, most: usize },
}

impl Rounds {
    pub fn of(pairs: &[Pair]) -> Self {
        let counts = || pairs.iter().map(Pair::samples_a_side);
        match (counts().min(), counts().max()) {
            (Some(fewest), Some(most)) if pairs.len() >= LARGE_SUITE => Self::Known { fewest, most },
            _ => Self::Unknown,
        }
    }

    /// The share of a test with so many `samples` a side.
    pub fn share(self, samples: usize) -> f64 {
        let fall = (SAMPLES_WITH_FULL_SHARE / samples as f64).min(1.0);
        let Self::Known { fewest, most } = self else { return UNKNOWN_ROUND_SHARE * fall };
        let round = (samples as f64 / fewest as f64).round();
        if round == 1.0 {
            // The first round may be the only one, so it starts with a large share. As more follow it gives
            // most of that up, and a case that failed narrowly becomes undecided and is measured again.
            let kept = (samples as f64 / most as f64).max(LEAST_KEPT_FIRST_SHARE);
            return FIRST_ROUND_SHARE * fall.sqrt() * kept;
        }
        // The share goes where it catches most: what an early round misses, a later one can still find.
        let [first_full, last_full] = ROUNDS_WITH_FULL_SHARE;
        LATER_ROUND_SHARE * (round / first_full).min(last_full / round).min(1.0)
    }
}
