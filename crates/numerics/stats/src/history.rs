//! Finds the commits at which a series stepped to another level.
//!
//! Each series is cut into level stretches by penalised least squares (PELT, Killick et al. 2012). Every
//! cut is then tested as an old-against-new comparison, all cuts of all series as one suite.

use std::ops::Range;

use crate::prior::NO_VARIANCE;
use crate::{Decision, Pair, Tolerance, compare, median, robust_deviation};

/// The most commits on either side of a step that are compared.
const WINDOW: usize = 30;
/// One commit alone cannot be told from an outlier.
const SHORTEST_STRETCH: usize = 2;
/// A busy machine spoils a few runs in a row, so a stretch this short must lie further out than an outlier.
const LONGEST_BURST: usize = 4;
/// The most starts of a stretch kept in play, which bounds the time on a very long, level history.
const MOST_STARTS: usize = 2000;
/// How many standard deviations from its neighbours make a commit an outlier.
const OUTLIER_DEVIATIONS: f64 = 5.0;

/// One case's value at each commit, oldest first.
pub struct Timeline {
    /// The values.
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
    let (mut places, mut pairs) = (Vec::new(), Vec::new());
    for (case, timeline) in
        timelines.iter().enumerate().filter(|(_, timeline)| timeline.values.len() >= 2 * SHORTEST_STRETCH)
    {
        let deviation = noise(&timeline.values);
        let smooth = without_outliers(&timeline.values, deviation);
        let mut bounds = stretches(&smooth, deviation);
        drop_weak_cuts(&mut bounds, &smooth, deviation, timeline.tolerance);
        shifts[case].extend(newest_departure(timeline, bounds[bounds.len() - 2], deviation));
        // A level series still has a say in the suite's noise and budget.
        let is_level = bounds.len() == 2;
        if is_level {
            bounds.insert(1, smooth.len() / 2);
        }
        for cut in bounds.windows(3) {
            let [before, after] = windows(cut);
            places.push((!is_level && is_abrupt(&smooth, &before, &after)).then_some((case, cut[1])));
            let values = [before, after].map(|range| smooth[range].to_vec());
            pairs.push(Pair { values, devices: Default::default(), tolerance: timeline.tolerance });
        }
    }
    // Each cut was the best of this many places.
    let commits = timelines.iter().map(|timeline| timeline.values.len()).max().unwrap_or(1);
    for (place, comparison) in places.into_iter().zip(compare(&pairs, alpha / commits as f64)) {
        if let (Some((case, at)), decision @ (Decision::Worse | Decision::Better)) =
            (place, comparison.decision)
        {
            shifts[case].push(Shift { at, decision, levels: comparison.centres });
        }
    }
    shifts.iter_mut().for_each(|shifts| shifts.sort_by_key(|shift| shift.at));
    shifts
}

/// The noise of one value, from the differences of neighbours, which steps and drift hardly touch.
fn noise(values: &[f64]) -> f64 {
    (robust_deviation(values.windows(2).map(|pair| (pair[1] - pair[0]).abs())) / 2_f64.sqrt())
        .max(NO_VARIANCE.sqrt())
}

fn without_outliers(values: &[f64], deviation: f64) -> Vec<f64> {
    let smooth = |(index, &value): (usize, &f64)| {
        let start = index.saturating_sub(1).min(values.len() - 3);
        let typical = median(values[start..start + 3].iter().copied());
        if (value - typical).abs() > OUTLIER_DEVIATIONS * deviation { typical } else { value }
    };
    values.iter().enumerate().map(smooth).collect()
}

/// The bounds of the level stretches, from 0 to the length.
fn stretches(values: &[f64], deviation: f64) -> Vec<usize> {
    // The floor keeps rounding error from cutting a series that has no noise.
    let penalty = (3.0 * (values.len() as f64).ln() * deviation * deviation).max(1e-8);
    let mut sums = vec![0.0];
    values.iter().for_each(|value| sums.push(sums[sums.len() - 1] + value - values[0]));
    // The sum of squares about the mean, less the squares themselves, which no cut changes.
    let cost = |start: usize, end: usize| -(sums[end] - sums[start]).powi(2) / (end - start) as f64;
    let mut best: Vec<(f64, usize)> = vec![(f64::INFINITY, 0); values.len() + 1];
    best[0].0 = 0.0;
    let mut starts: Vec<usize> = Vec::new();
    for end in SHORTEST_STRETCH..=values.len() {
        starts.push(end - SHORTEST_STRETCH);
        let total = |start: usize| best[start].0 + cost(start, end);
        let (least, start) = starts
            .iter()
            .map(|&start| (total(start), start))
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .unwrap_or_default();
        starts.retain(|&other| {
            total(other) <= least + penalty && (other == start || end - other <= MOST_STARTS)
        });
        best[end] = (least + penalty, start);
    }
    let mut bounds: Vec<usize> =
        std::iter::successors(Some(values.len()), |&end| (end > 0).then_some(best[end].1)).collect();
    bounds.reverse();
    bounds
}

/// Removes, weakest first, the cuts that are too small or unsure to be worth shortening their neighbours' windows.
fn drop_weak_cuts(bounds: &mut Vec<usize>, values: &[f64], deviation: f64, tolerance: Tolerance) {
    let strength = |cut: &[usize]| {
        let [before, after] = windows(cut);
        let error = deviation * (1.0 / before.len() as f64 + 1.0 / after.len() as f64).sqrt();
        let burst = if before.len().min(after.len()) <= LONGEST_BURST {
            (OUTLIER_DEVIATIONS + 1.0) * deviation
        } else {
            0.0
        };
        let least = (4.0 * error).max(burst).max(tolerance.worse.min(tolerance.better) / 4.0);
        (mean(&values[after]) - mean(&values[before])).abs() / least
    };
    while let Some((index, _)) = bounds
        .windows(3)
        .map(strength)
        .enumerate()
        .filter(|(_, strength)| *strength < 1.0)
        .min_by(|a, b| a.1.total_cmp(&b.1))
    {
        bounds.remove(index + 1);
    }
}

/// The values compared across the middle one of three bounds.
fn windows(cut: &[usize]) -> [Range<usize>; 2] {
    [cut[0].max(cut[1].saturating_sub(WINDOW))..cut[1], cut[1]..cut[2].min(cut[1] + WINDOW)]
}

/// Whether a step explains the windows better than a steady drift, for which no one commit is to blame.
fn is_abrupt(values: &[f64], before: &Range<usize>, after: &Range<usize>) -> bool {
    let all = &values[before.start..after.end];
    let (count, centre) = (all.len() as f64, mean(all));
    let by_step = (mean(&values[after.clone()]) - mean(&values[before.clone()])).powi(2)
        * (before.len() * after.len()) as f64
        / count;
    let moment: f64 = all
        .iter()
        .enumerate()
        .map(|(index, value)| (index as f64 - (count - 1.0) / 2.0) * (value - centre))
        .sum();
    by_step > moment * moment / (count * (count * count - 1.0) / 12.0)
}

/// The newest value, if it alone is clearly worse than the stretch from `start`.
fn newest_departure(timeline: &Timeline, start: usize, deviation: f64) -> Option<Shift> {
    let (&newest, earlier) = timeline.values.split_last()?;
    let level = median(earlier[start.max(earlier.len().saturating_sub(WINDOW))..].iter().copied());
    let is_worse = newest - level > timeline.tolerance.worse.max(OUTLIER_DEVIATIONS * deviation);
    is_worse.then_some(Shift { at: earlier.len(), decision: Decision::Undecided, levels: [level, newest] })
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
