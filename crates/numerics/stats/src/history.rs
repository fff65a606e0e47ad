//! Finds the commits at which a series stepped to another level.
//!
//! Each series is cut into level stretches. Every cut is then tested as an old-against-new comparison, with
//! all cuts of all series as one suite.

use crate::constants::{COMMIT_OUTLIER_DEVIATIONS, NEIGHBOURHOOD, NO_VARIANCE, SHORTEST_STRETCH, WINDOW};
use crate::pair::{Decision, Pair, Tolerance};
use crate::robust::{median, robust_deviation};
use crate::stretches::{drop_weak_cuts, find_bounds, is_abrupt, windows};
use crate::suite::assess;

/// One case's value at each commit, oldest first.
pub struct Timeline {
    /// The logarithm of each value, signed so that higher is worse.
    pub values: Vec<f64>,
    /// The case's tolerance.
    pub tolerance: Tolerance,
}

/// A step in a [`Timeline`].
#[derive(Clone, Copy, Debug)]
pub struct Shift {
    /// The index of the first value at the new level.
    pub at: usize,
    /// Worse or better; undecided if only the newest value is worse.
    pub decision: Decision,
    /// The levels before and after.
    pub levels: [f64; 2],
}

/// The shifts of each timeline, in order. With none there, any is found in about `alpha` of histories at most.
pub fn find_shifts(timelines: &[Timeline], alpha: f64) -> Vec<Vec<Shift>> {
    let mut shifts = vec![Vec::new(); timelines.len()];
    let mut cuts = Vec::new();
    let mut pairs = Vec::new();
    for (case, timeline) in timelines.iter().enumerate() {
        if timeline.values.len() < 2 * SHORTEST_STRETCH {
            continue;
        }
        let deviation = noise(&timeline.values);
        let smooth = without_outliers(&timeline.values, deviation);
        let mut bounds = find_bounds(&smooth, deviation);
        drop_weak_cuts(&mut bounds, &smooth, deviation, timeline.tolerance);
        if let Some(shift) = shift_at_newest(timeline, bounds[bounds.len() - 2], deviation) {
            shifts[case].push(shift);
        }
        // A level series is cut in the middle, so that it still counts toward the suite's noise and budget.
        let is_level = bounds.len() == 2;
        if is_level {
            bounds.insert(1, smooth.len() / 2);
        }
        for around in bounds.windows(3) {
            let [before, after] = windows(around);
            cuts.push(Cut { case, at: around[1], is_step: !is_level && is_abrupt(&smooth, &before, &after) });
            let values = [before, after].map(|range| smooth[range].to_vec());
            pairs.push(Pair { values, devices: Default::default(), group: 0, tolerance: timeline.tolerance });
        }
    }
    // Each cut was chosen as the best of all commits, so alpha is divided among them.
    let commits = timelines.iter().map(|timeline| timeline.values.len()).max().unwrap_or(1);
    for (cut, comparison) in cuts.iter().zip(assess(&pairs, alpha / commits as f64).cases) {
        let decision = comparison.decision;
        if cut.is_step && matches!(decision, Decision::Worse | Decision::Better) {
            shifts[cut.case].push(Shift { at: cut.at, decision, levels: comparison.centres });
        }
    }
    for of_case in &mut shifts {
        of_case.sort_by_key(|shift| shift.at);
    }
    shifts
}

/// A place in a timeline whose two sides are compared.
struct Cut {
    case: usize,
    at: usize,
    /// Only a step is reported. A cut through a level or steadily drifting series is not one.
    is_step: bool,
}

/// The noise of one value, from the differences of neighbours, which steps and drift hardly touch.
pub(crate) fn noise(values: &[f64]) -> f64 {
    (robust_deviation(values.windows(2).map(|pair| (pair[1] - pair[0]).abs())) / 2_f64.sqrt())
        .max(NO_VARIANCE.sqrt())
}

/// `values`, with each lone outlier replaced by the median of its neighbourhood.
pub(crate) fn without_outliers(values: &[f64], deviation: f64) -> Vec<f64> {
    let smooth = |(index, &value): (usize, &f64)| {
        let start = index.saturating_sub(NEIGHBOURHOOD / 2).min(values.len() - NEIGHBOURHOOD);
        let typical = median(values[start..start + NEIGHBOURHOOD].iter().copied());
        if (value - typical).abs() > COMMIT_OUTLIER_DEVIATIONS * deviation { typical } else { value }
    };
    values.iter().enumerate().map(smooth).collect()
}

/// The newest value, if it alone is clearly worse than the stretch from `start`.
fn shift_at_newest(timeline: &Timeline, start: usize, deviation: f64) -> Option<Shift> {
    let (&newest, earlier) = timeline.values.split_last()?;
    let level = median(earlier[start.max(earlier.len().saturating_sub(WINDOW))..].iter().copied());
    let is_worse = newest - level > timeline.tolerance.worse.max(COMMIT_OUTLIER_DEVIATIONS * deviation);
    is_worse.then_some(Shift { at: earlier.len(), decision: Decision::Undecided, levels: [level, newest] })
}
