//! Finds every way in which the series of a history changed: steps, ramps and drifts.
//!
//! The steps are found first. What lies between them is then searched for trends.

use crate::constants::{
    FEWEST_CASES_TO_SHARE, MACHINE_DRIFT_DEVIATIONS, MACHINE_DRIFT_SENSITIVITY, ROUNDING_SLACK,
    SHORTEST_STRETCH, TREND_ALPHA_SHARE, WINDOW,
};
use crate::history::{Shift, Timeline, find_shifts, noise, without_outliers};
use crate::pair::{Decision, Tolerance};
use crate::ramps::Ramp;
use crate::robust::median;
use crate::stretches::{cut_penalty, find_bounds, mean};
use crate::trends::{Trend, find_trends};

/// A step, a ramp or a drift in a [`Timeline`].
#[derive(Clone, Copy, Debug)]
pub struct Change {
    /// The index of the last value at the old level.
    pub from: usize,
    /// The index of the first value at the new level. In a step it is the one after `from`.
    pub to: usize,
    /// Worse or better; undecided if only the newest value is worse, or if `may_be_machine`.
    pub decision: Decision,
    /// The levels before and after.
    pub levels: [f64; 2],
    /// Whether it is small and most of the suite moved with it, as happens when a machine warms up.
    pub may_be_machine: bool,
    /// Whether it is for the worse, and the series has since come back within the tolerance.
    pub is_undone: bool,
}

/// The changes of each timeline, in order. With none there, any is found in about `alpha` of histories at most.
///
/// `commits` has, for each timeline, the position in the history of each of its values.
pub fn find_changes(timelines: &[Timeline], commits: &[Vec<usize>], alpha: f64) -> Vec<Vec<Change>> {
    let shifts = find_shifts(timelines, alpha);
    let suite = suite_levels(timelines, commits);
    let mut changes = Vec::new();
    for ((timeline, commits), shifts) in timelines.iter().zip(commits).zip(shifts) {
        if timeline.values.len() < 2 * SHORTEST_STRETCH {
            changes.push(Vec::new());
            continue;
        }
        let deviation = noise(&timeline.values);
        let series = Series {
            values: without_outliers(&timeline.values, deviation),
            suite: commits.iter().map(|&commit| suite[commit]).collect(),
            deviation,
            tolerance: timeline.tolerance,
            // The ends of a trend were chosen as the best of all commits, so alpha is divided among those too.
            threshold: alpha * TREND_ALPHA_SHARE / (timelines.len() * timeline.values.len()) as f64,
        };
        changes.push(series.changes(&shifts));
    }
    changes
}

/// How far the typical case lies from its usual level at each commit, or 0 where the cases are too few to tell.
fn suite_levels(timelines: &[Timeline], commits: &[Vec<usize>]) -> Vec<f64> {
    let mut offsets = vec![Vec::new(); commits.iter().flatten().max().map_or(0, |newest| newest + 1)];
    for (timeline, commits) in timelines.iter().zip(commits).filter(|(_, commits)| !commits.is_empty()) {
        let usual = median(timeline.values.iter().copied());
        for (value, &commit) in timeline.values.iter().zip(commits) {
            offsets[commit].push(value - usual);
        }
    }
    let level = |offsets: Vec<f64>| if offsets.len() < FEWEST_CASES_TO_SHARE { 0.0 } else { median(offsets) };
    offsets.into_iter().map(level).collect()
}

/// One timeline without its outliers.
struct Series {
    values: Vec<f64>,
    /// The level of the whole suite beside each value.
    suite: Vec<f64>,
    deviation: f64,
    tolerance: Tolerance,
    /// The p-value below which a trend is beyond the noise.
    threshold: f64,
}

impl Series {
    fn changes(&self, shifts: &[Shift]) -> Vec<Change> {
        let steps: Vec<Shift> =
            shifts.iter().copied().filter(|shift| shift.decision != Decision::Undecided).collect();
        let sharp: Vec<Shift> = (0..steps.len())
            .filter(|&index| self.is_sharp(&steps, index))
            .map(|index| steps[index])
            .collect();
        let mut changes = Vec::new();
        for indexes in self.between(&sharp) {
            changes.extend(self.trends(&indexes));
        }
        let trend_count = changes.len();
        for shift in shifts {
            let is_sharp = sharp.iter().any(|step| step.at == shift.at);
            let takes_in = |trend: &&mut Change| {
                let direction =
                    if shift.decision == Decision::Better { Decision::Better } else { Decision::Worse };
                trend.decision == direction && (trend.from..=trend.to + 1).contains(&shift.at)
            };
            match changes[..trend_count].iter_mut().find(takes_in) {
                // A ramp that is still rising goes on to the newest value.
                Some(trend) if shift.decision == Decision::Undecided => {
                    (trend.to, trend.levels[1]) = (shift.at, shift.levels[1]);
                }
                Some(_) if !is_sharp => {}
                _ => changes.push(Change::new(shift.at - 1, shift.at, shift.decision, shift.levels)),
            }
        }
        changes.sort_by_key(|change| change.to);
        self.mark_undone(&mut changes);
        changes
    }

    /// Whether a step explains the values between its neighbours about as well as any ramp through it.
    fn is_sharp(&self, steps: &[Shift], index: usize) -> bool {
        let at = steps[index].at;
        let start = index.checked_sub(1).map_or(0, |previous| steps[previous].at);
        let end = steps.get(index + 1).map_or(self.values.len(), |next| next.at);
        let values = &self.values[start..end];
        let (ramp, step) = (Ramp::fit(values), Ramp::step(values, at - start));
        let is_on_ramp = ramp.from <= step.from && step.to <= ramp.to;
        !is_on_ramp || ramp.explained - step.explained <= cut_penalty(self.values.len(), self.deviation)
    }

    /// The indexes of the values between `steps`. Where a step returns to a level that an earlier one left,
    /// the values go on from there, so that a passing regression does not cut a drift into harmless halves.
    fn between(&self, steps: &[Shift]) -> Vec<Vec<usize>> {
        let mut groups = vec![Vec::new()];
        let mut last_levels = vec![0.0];
        let (mut current, mut start) = (0, 0);
        for step in steps {
            groups[current].extend(start..step.at);
            last_levels[current] = step.levels[0];
            start = step.at;
            let is_near = |level: &f64| (level - step.levels[1]).abs() <= self.tolerance.worse;
            current = last_levels.iter().rposition(is_near).unwrap_or(groups.len());
            if current == groups.len() {
                groups.push(Vec::new());
                last_levels.push(0.0);
            }
        }
        groups[current].extend(start..self.values.len());
        groups
    }

    /// The trends among the values at `indexes` that are beyond both the tolerance and the noise.
    fn trends(&self, indexes: &[usize]) -> Vec<Change> {
        let [values, suite] = [&self.values, &self.suite]
            .map(|all| indexes.iter().map(|&index| all[index]).collect::<Vec<_>>());
        let mut changes = Vec::new();
        for Trend { ramp, deviation, p_value } in find_trends(&values, self.deviation, self.tolerance) {
            let (direction, tolerance) = if ramp.rise() > 0.0 {
                (Decision::Worse, self.tolerance.worse)
            } else {
                (Decision::Better, self.tolerance.better)
            };
            let size = ramp.rise().abs();
            if size <= tolerance + ROUNDING_SLACK || p_value >= self.threshold {
                continue;
            }
            let shared = ramp.rise_in(&suite) * ramp.rise().signum();
            let may_be_machine = size < MACHINE_DRIFT_DEVIATIONS * deviation
                && size - MACHINE_DRIFT_SENSITIVITY * shared <= tolerance;
            if may_be_machine && direction == Decision::Better {
                continue;
            }
            let decision = if may_be_machine { Decision::Undecided } else { direction };
            let change = Change::new(indexes[ramp.from], indexes[ramp.to], decision, ramp.levels);
            changes.push(Change { may_be_machine, ..change });
        }
        changes
    }

    fn mark_undone(&self, changes: &mut [Change]) {
        for index in 0..changes.len() {
            let change = changes[index];
            let is_back = |level: f64| level - change.levels[0] <= self.tolerance.worse;
            let is_trend = change.to > change.from + 1;
            changes[index].is_undone = change.decision != Decision::Better
                && (changes[index + 1..].iter().any(|later| is_back(later.levels[1]))
                    || (is_trend && self.newest_level_after(change.to).is_some_and(is_back)));
        }
    }

    /// The level at which the series ends, if it was reached after `index`.
    fn newest_level_after(&self, index: usize) -> Option<f64> {
        let bounds = find_bounds(&self.values, self.deviation);
        let start = bounds[bounds.len() - 2];
        (start > index).then(|| mean(&self.values[start.max(self.values.len().saturating_sub(WINDOW))..]))
    }
}

impl Change {
    fn new(from: usize, to: usize, decision: Decision, levels: [f64; 2]) -> Self {
        Self { from, to, decision, levels, may_be_machine: false, is_undone: false }
    }
}
