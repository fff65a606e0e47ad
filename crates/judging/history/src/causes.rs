//! Finds the changes of a case that an accepted commit or another machine explains.
//!
//! A cause explains only what moved at its own place. Whatever moved just before or after stays a change of its own.

use std::ops::Range;

use stats::{Change, Decision, Timeline, median};

use crate::accept::Row;
use crate::machines::Move;
use crate::model::{Cause, Shape};

/// A burst of noise can make a step seem to lie this many results beside its cause.
const REACH: usize = 4;
/// A step's levels are those of this many results on either side, so a machine from further off can shift them.
const FAR_REACH: usize = 30;
/// One result lies within this many typical differences of neighbours from its level. That is five deviations.
const NOISE_IN_DIFFERENCES: f64 = 5.2;

/// A change, and its cause if that is known.
pub type Explained = (Change, Option<Cause>);

/// `accepted` has the rows that apply to the case, each with the index of its point. `highest_spike` is that of
/// the whole suite.
pub fn explain(
    timeline: &Timeline,
    changes: Vec<Change>,
    accepted: &[(usize, &Row)],
    moves: &[Move<'_>],
    highest_spike: f64,
) -> Vec<Explained> {
    let changes: Vec<Explained> = changes.into_iter().map(|change| (change, None)).collect();
    if changes.is_empty() {
        return changes;
    }
    let values = &timeline.values[..];
    let noise = NOISE_IN_DIFFERENCES * median(values.windows(2).map(|pair| (pair[1] - pair[0]).abs()));
    let mut case = Case { values, tolerance: timeline.tolerance.worse, noise, highest_spike, changes };
    // Causes that lie within a change go first, so that one beside it cannot take their place.
    let mut accepted = accepted.to_vec();
    let mut moves: Vec<&Move<'_>> = moves.iter().collect();
    for reach in [0, REACH, FAR_REACH] {
        accepted.retain(|&(at, row)| {
            let cause = Cause::Accepted(row.reason.clone());
            let is_used = case.nearest(at, reach.min(REACH)).is_some_and(|index| {
                case.changes[index].0.decision != Decision::Better && case.assign(index, at, cause)
            });
            row.has_matched.set(row.has_matched.get() || is_used);
            !is_used
        });
        moves.retain(|one| {
            !case.nearest(one.at, reach).is_some_and(|index| {
                !case.shows_on_one_machine(index, one)
                    && case.assign(index, one.at, Cause::Machine(one.words.clone()))
            })
        });
    }
    case.mark_undone();
    case.changes
}

struct Case<'a> {
    values: &'a [f64],
    tolerance: f64,
    /// How far noise can move one result.
    noise: f64,
    /// How far the worst spike of the suite has moved one.
    highest_spike: f64,
    changes: Vec<Explained>,
}

impl Case<'_> {
    /// The change that is nearest to the point `at`, if it is within `reach` and has no cause yet.
    fn nearest(&self, at: usize, reach: usize) -> Option<usize> {
        let distance = |index: &usize| {
            let (change, _) = &self.changes[*index];
            at.abs_diff(at.clamp(change.from + 1, change.to))
        };
        let nearest = (0..self.changes.len()).min_by_key(distance)?;
        (distance(&nearest) <= reach && self.changes[nearest].1.is_none()).then_some(nearest)
    }

    /// Whether the machines that ran on both sides of a move show most of the change, as those of a pool do.
    fn shows_on_one_machine(&self, index: usize, one: &Move<'_>) -> bool {
        let start = index.checked_sub(1).map_or(0, |previous| self.changes[previous].0.to);
        let end = self.changes.get(index + 1).map_or(self.values.len(), |(next, _)| next.from + 1);
        let mut rises = Vec::new();
        for after in one.at..end {
            let before = (start..one.at).filter(|&before| one.machines[before] == one.machines[after]);
            let values: Vec<f64> = before.map(|before| self.values[before]).collect();
            if !values.is_empty() {
                rises.push(self.values[after] - median(values));
            }
        }
        let [old, new] = self.changes[index].0.levels;
        !rises.is_empty() && median(rises) / (new - old) > 0.5
    }

    /// Gives `cause` its part of a change, which lies just before the point `at`, and says whether it has any.
    fn assign(&mut self, index: usize, at: usize, cause: Cause) -> bool {
        let change = self.changes[index].0;
        let Change { from, to, levels: [old, new], .. } = change;
        let rise = |first: f64, second: f64| (second - first) * (new - old).signum();
        let level = |range: Range<usize>| median(self.values[range].iter().copied());
        let is_accepted = matches!(cause, Cause::Accepted(_));
        let is_within = from < at && at <= to;
        let is_near = from < at + REACH && at <= to + REACH;
        let margin = match (is_within, is_near) {
            (true, _) => self.noise.max(self.tolerance),
            (false, true) => self.noise,
            (false, false) => self.tolerance,
        };

        // These are the levels on either side of the cause.
        let before = to.min(at - 1)..at;
        let mut low = if at <= from { old } else { level(before.clone()) };
        let high = if at > to { new } else { level(at..from.max(at) + 1) };
        // A few results just before the cause may be spikes, which the next results would have shown up.
        let least = if before.len() == 1 { margin.max(self.highest_spike) } else { margin };
        if at < 2 || is_near && self.values[before].iter().any(|&value| rise(old, value) <= least) {
            low = old;
        }
        let is_step = is_near
            && rise(low, high) > margin.max(self.tolerance)
            && rise(self.values[at - 1], self.values[at]) > self.tolerance;
        let is_drift = Shape::over(to - from) == Shape::Drift;
        let rest = rise(old, low).max(0.0) + rise(high, new).max(0.0);
        if rest <= margin && (!is_drift || is_step) {
            self.changes[index].1 = Some(cause);
            return true;
        }
        let start = if is_step {
            at - 1
        } else if is_accepted && is_within && to - from > 1 {
            // A gradual change is accepted as far as it had come.
            low = old;
            from
        } else {
            return false;
        };

        let piece = |from: usize, to: usize, levels: [f64; 2]| Change { from, to, levels, ..change };
        let mut pieces = Vec::new();
        let is_taken = |to: usize| to != change.to && self.changes.iter().any(|(other, _)| other.to == to);
        if rise(old, low) > margin.max(self.tolerance) && !is_taken(to.min(start)) {
            pieces.push((piece(from.min(start - 1), to.min(start), [old, low]), None));
        }
        pieces.push((piece(start, at, [low, high]), Some(cause)));
        let end = to.max(at + 1);
        if rise(high, new) > margin.max(self.tolerance) && end < self.values.len() && !is_taken(end) {
            let mut tail = piece(from.max(at), end, [high, new]);
            if tail.from + 2 == self.values.len() && tail.decision == Decision::Worse {
                tail.decision = Decision::Undecided;
            }
            pieces.push((tail, None));
        }
        self.changes.splice(index..=index, pieces);
        true
    }

    /// Decides anew which regressions were made up for, as if the explained changes had not happened.
    fn mark_undone(&mut self) {
        for index in 0..self.changes.len() {
            let (change, cause) = &self.changes[index];
            let later = &self.changes[index + 1..];
            let mut is_undone = change.is_undone && later.iter().all(|(_, cause)| cause.is_none());
            let mut goal = change.levels[0];
            for (other, cause) in later {
                match cause {
                    Some(_) => goal += other.levels[1] - other.levels[0],
                    None => is_undone |= other.levels[1] - goal <= self.tolerance,
                }
            }
            self.changes[index].0.is_undone =
                is_undone && cause.is_none() && change.decision != Decision::Better;
        }
    }
}
