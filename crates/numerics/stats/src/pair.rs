//! What goes into the test for one case, and the decisions that can come out.

use crate::constants::ROUNDING_SLACK;

/// The largest change that does not matter, in logarithms.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    /// The largest rise.
    pub worse: f64,
    /// The largest fall, as a positive number.
    pub better: f64,
}

impl Tolerance {
    /// For a metric that may move by `percent` either way.
    pub fn of_percent(percent: f64, is_higher_better: bool) -> Self {
        let (up, down) = ((percent / 100.0).ln_1p(), -(-percent.min(100.0) / 100.0).ln_1p());
        if is_higher_better { Self { worse: down, better: up } } else { Self { worse: up, better: down } }
    }
}

/// One case's samples: at least one a side, and three in all.
#[derive(Clone, Debug)]
pub struct Pair {
    /// The old samples, then the new ones.
    pub values: [Vec<f64>; 2],
    /// A number for the device of each value; empty if unknown.
    pub devices: [Vec<u32>; 2],
    /// The number of the cases that it is also tested together with, as a suite. Groups count from 0.
    pub group: usize,
    /// The case's tolerance.
    pub tolerance: Tolerance,
}

/// What the samples show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// Worse by more than the tolerance, beyond the noise.
    Worse,
    /// The estimate is worse by more than the tolerance, but that may be noise.
    LooksWorse,
    /// The estimate is within the tolerance, but the interval still reaches beyond it.
    Undecided,
    /// Worse beyond the noise, but the whole interval is within the tolerance.
    SlightlyWorse,
    /// No change shows, and the interval does not reach beyond the tolerance on the worse side.
    Same,
    /// Better beyond the noise, but by no more than the tolerance.
    SlightlyBetter,
    /// The whole interval lies beyond the tolerance on the better side, or the estimate does and is beyond the
    /// noise.
    Better,
}

impl Decision {
    /// The decision on a `change` whose interval reaches `margin` to either side.
    pub(crate) fn of(change: f64, margin: f64, is_significant: bool, tolerance: Tolerance) -> Self {
        let (worse, better) = (tolerance.worse + ROUNDING_SLACK, -tolerance.better - ROUNDING_SLACK);
        if change > worse {
            if is_significant { Self::Worse } else { Self::LooksWorse }
        } else if (is_significant && change < better) || change + margin < better {
            Self::Better
        } else if change + margin > worse {
            Self::Undecided
        } else if is_significant {
            if change > 0.0 { Self::SlightlyWorse } else { Self::SlightlyBetter }
        } else {
            Self::Same
        }
    }

    /// Whether the samples allow both a pass and a regression.
    pub fn is_open(self) -> bool {
        matches!(self, Self::LooksWorse | Self::Undecided)
    }
}

impl Pair {
    /// The number of samples on the side that has fewer.
    pub(crate) fn samples_a_side(&self) -> usize {
        self.values[0].len().min(self.values[1].len())
    }
}
