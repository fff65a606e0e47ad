//! Everything that the test of a suite finds out.

use std::fmt;

use crate::pair::Decision;

/// The result of [`assess`](crate::assess).
#[derive(Clone, Debug)]
pub struct Assessment {
    /// The result for each pair, in order.
    pub cases: Vec<CaseAssessment>,
    /// The change of each group that has several cases, by the group's number.
    pub suites: Vec<Option<SuiteChange>>,
}

/// The result for one pair.
#[derive(Clone, Debug)]
pub struct CaseAssessment {
    /// What the samples show.
    pub decision: Decision,
    /// The estimates for old and new. If the case has a slow tail, they are the logarithms of the means
    /// of all samples.
    pub centres: [f64; 2],
    /// Half the width of the 1 - alpha interval of their difference, for this case alone.
    pub margin: f64,
    /// The chance of a difference this large, in its direction, from noise alone.
    pub p_value: f64,
    /// The indices of the old and of the new samples that the centres leave out as outliers.
    pub set_aside: [Vec<usize>; 2],
    /// The slow samples, if they are the reason why the case is worse or undecided.
    pub slow_tail: Option<SlowTail>,
    /// What to do next. Every undecided case has advice, and no other.
    pub advice: Option<Advice>,
}

/// Samples that are far worse than a case's usual ones.
#[derive(Clone, Copy, Debug)]
pub struct SlowTail {
    /// How many of the old and of the new samples are slow.
    pub slow_samples: [usize; 2],
    /// How far the median of the new slow samples lies above the old side's median, as a logarithm.
    pub height: f64,
}

/// What would decide an undecided case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Advice {
    /// About this many more samples a side.
    MoreSamples(usize),
    /// No reasonable number of samples, since the noise is too large for the tolerance.
    TooNoisy,
}

impl fmt::Display for Advice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MoreSamples(1) => write!(out, "about 1 more sample a side is needed to decide"),
            Self::MoreSamples(count) => write!(out, "about {count} more samples a side are needed to decide"),
            Self::TooNoisy => {
                write!(
                    out,
                    "the noise is too large for this tolerance; a wider one or a quieter machine is needed"
                )
            }
        }
    }
}

/// The change of the geometric mean of several cases.
#[derive(Clone, Copy, Debug)]
pub struct SuiteChange {
    /// What the samples show, against the mean of the cases' tolerances.
    pub decision: Decision,
    /// The mean of the cases' changes, as a logarithm.
    pub change: f64,
    /// Half the width of the 1 - alpha interval of the change.
    pub margin: f64,
    /// The number of cases.
    pub cases: usize,
}
