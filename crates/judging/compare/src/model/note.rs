//! What a reader should know of a row besides its figures. `report::words` puts it into sentences.

use stats::Advice;

use super::side::{Side, Sides};

/// How a row's values were made, or what to do about them.
#[derive(Clone)]
#[expect(missing_docs, reason = "each variant's sentence explains its fields")]
pub enum Note {
    /// The sides launch the kernel different numbers of times, so its totals were compared.
    ByTotals,
    /// A harness picks the numbers of launches, so each kernel's mean launch was taken equally often.
    ByMeanLaunch,
    /// Only NEW has time stamps, so the sum of the kernels decides.
    NoTimeline,
    /// The GPU is idle for this share of the job, so the job was settled although the noise exceeds its tolerance.
    LimitedByHost { idle_share: f64 },
    /// Only `side` ran on `model`, so those samples were set aside.
    ModelOfOneSide { model: String, side: Side },
    /// Of `all` samples of `side`, `count` were set aside for these `causes`.
    Disturbed { side: Side, count: usize, all: usize, causes: Vec<String> },
    /// So many samples of `side` were set aside for a time of 0.
    ZeroTimes { side: Side, count: u32 },
    /// These repetitions are far worse than their processes, whose values leave them out.
    WorstRepetitions(Sides<Vec<f64>>),
    /// So many samples are about `factor` times as bad as usual.
    SlowTail { slow_samples: Sides<usize>, factor: f64 },
    /// These samples lie far from the others, and the estimates leave them out.
    Outliers(Sides<Vec<f64>>),
    /// This would decide an undecided case.
    Advice(Advice),
}

/// A condition of the measuring that leaves a verdict in doubt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Condition {
    /// The samples are repetitions inside one process a side.
    OneProcessASide,
    /// One side used a solver that the other did not.
    SolverChanged,
    /// One side ran on a device that the other did not.
    DevicesDiffer,
}
