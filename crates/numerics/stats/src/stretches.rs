//! Cuts a series into level stretches, by penalised least squares (PELT, Killick et al. 2012).
//!
//! The stretches are given by their bounds: 0, the index of each cut, and the length of the series.

use std::ops::Range;

use crate::constants::{
    BURST_DEVIATIONS, CUT_PENALTY, LEAST_CUT_ERRORS, LEAST_CUT_PENALTY, LEAST_CUT_TOLERANCE_SHARE,
    LONGEST_BURST, MOST_STARTS, SHORTEST_STRETCH, WINDOW,
};
use crate::pair::Tolerance;

/// The bounds of the level stretches of `values`, whose noise has this standard `deviation`.
pub fn find_bounds(values: &[f64], deviation: f64) -> Vec<usize> {
    let penalty = cut_penalty(values.len(), deviation);
    let mut sums = vec![0.0];
    for value in values {
        sums.push(sums[sums.len() - 1] + value - values[0]);
    }
    // This is the sum of squares about the mean, less the squares themselves, which no cut changes.
    let cost = |start: usize, end: usize| -(sums[end] - sums[start]).powi(2) / (end - start) as f64;
    // `best[n]` holds the least cost of the first n values, and where their last stretch then starts.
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
    let mut bounds = vec![values.len()];
    let mut end = values.len();
    while end > 0 {
        end = best[end].1;
        bounds.push(end);
    }
    bounds.reverse();
    bounds
}

/// The sum of squares that one more cut must explain in a series of `count` values.
pub fn cut_penalty(count: usize, deviation: f64) -> f64 {
    (CUT_PENALTY * (count as f64).ln() * deviation * deviation).max(LEAST_CUT_PENALTY)
}

/// Removes, weakest first, the cuts that are too small or unsure to be worth shortening their neighbours' windows.
pub fn drop_weak_cuts(bounds: &mut Vec<usize>, values: &[f64], deviation: f64, tolerance: Tolerance) {
    loop {
        let strengths = bounds.windows(3).map(|cut| strength(cut, values, deviation, tolerance));
        let weak = strengths.enumerate().filter(|(_, strength)| *strength < 1.0);
        let Some((weakest, _)) = weak.min_by(|a, b| a.1.total_cmp(&b.1)) else { return };
        bounds.remove(weakest + 1);
    }
}

/// The step at the middle one of three bounds, as a multiple of the smallest step that is worth a cut.
fn strength(cut: &[usize], values: &[f64], deviation: f64, tolerance: Tolerance) -> f64 {
    let [before, after] = windows(cut);
    let error = deviation * (1.0 / before.len() as f64 + 1.0 / after.len() as f64).sqrt();
    let mut smallest =
        (LEAST_CUT_ERRORS * error).max(LEAST_CUT_TOLERANCE_SHARE * tolerance.worse.min(tolerance.better));
    if before.len().min(after.len()) <= LONGEST_BURST {
        smallest = smallest.max(BURST_DEVIATIONS * deviation);
    }
    (mean(&values[after]) - mean(&values[before])).abs() / smallest
}

/// The values compared across the middle one of three bounds.
pub fn windows(cut: &[usize]) -> [Range<usize>; 2] {
    [cut[0].max(cut[1].saturating_sub(WINDOW))..cut[1], cut[1]..cut[2].min(cut[1] + WINDOW)]
}

/// Whether a step explains the windows better than a steady drift, for which no one commit is to blame.
pub fn is_abrupt(values: &[f64], before: &Range<usize>, after: &Range<usize>) -> bool {
    let all = &values[before.start..after.end];
    let (count, centre) = (all.len() as f64, mean(all));
    // The sum of squares that a step explains is compared with that which a straight line does.
    let by_step = (mean(&values[after.clone()]) - mean(&values[before.clone()])).powi(2)
        * (before.len() * after.len()) as f64
        / count;
    let moment: f64 = all
        .iter()
        .enumerate()
        .map(|(index, value)| (index as f64 - (count - 1.0) / 2.0) * (value - centre))
        .sum();
    let index_squares = count * (count * count - 1.0) / 12.0;
    let by_drift = moment * moment / index_squares;
    by_step > by_drift
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
