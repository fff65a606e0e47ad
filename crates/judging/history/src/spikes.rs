//! Judges a rise that only the newest commit shows, against the spikes that noise has given earlier commits.
//!
//! In a large suite nearly every commit has a few cases that are far too slow, and fast again at the next one.

use std::collections::BTreeMap;
use std::f64::consts::LN_2;

use compare::Scale;
use stats::{Change, Decision, Timeline};

use crate::causes::Explained;
use crate::model::{Point, Reason};
use crate::tracks::Track;

/// A clear rise is more than this multiple of the earlier spikes.
const CLEAR_MULTIPLE: f64 = 2.0;
/// A rise below a doubling is clear only in this many runs, since one or two on a GPU can be 70 % slow by chance.
const FEWEST_CLEAR_RUNS: usize = 3;

/// What the lone spikes of a suite say about its newest commit.
pub struct Spikes {
    /// The result of [`highest`].
    highest: f64,
    /// Whether the cases that are worse only at their newest commit, taken together, rose by more than the spikes
    /// of all but `alpha` of the earlier commits.
    newest_stands_out: bool,
}

impl Spikes {
    pub fn new(
        tracks: &[Track],
        timelines: &[Timeline],
        heights: &[Vec<f64>],
        changes: &[Vec<Explained>],
        alpha: f64,
    ) -> Self {
        // Sums of squares weigh one large rise as well as many small ones.
        let (mut newest, mut by_commit) = (0.0, BTreeMap::new());
        for (index, track) in tracks.iter().enumerate().filter(|(_, track)| !track.is_extract) {
            let (timeline, changes) = (&timelines[index], &changes[index]);
            for (&spike, point) in heights[index].iter().zip(track.points.iter().skip(1)) {
                let sum = by_commit.entry(point.commit).or_insert(0.0);
                if spike > timeline.tolerance.worse {
                    *sum += spike.min(LN_2).powi(2);
                }
            }
            for (change, cause) in changes {
                let is_open = change.decision == Decision::Undecided && !change.may_be_machine;
                if is_open && cause.is_none() && !track.is_retired {
                    newest += (change.levels[1] - change.levels[0]).powi(2);
                }
            }
        }
        let as_bad = by_commit.values().filter(|&&earlier| earlier >= newest).count();
        Self { highest: highest(heights), newest_stands_out: as_bad as f64 <= alpha * by_commit.len() as f64 }
    }

    /// What `change` means, which only `point` shows. A doubling is never excused by the noise of another case.
    pub fn judge(
        &self,
        change: &Change,
        point: &Point,
        timeline: &Timeline,
        heights: &[f64],
        scale: &Scale,
    ) -> Reason {
        let rise = change.levels[1] - change.levels[0];
        let has_doubled = rise >= LN_2;
        let least_rise =
            scale.to_logs(&point.extremes).into_iter().fold(f64::MAX, f64::min) - change.levels[0];
        let is_clear_in_every_run = point.runs >= FEWEST_CLEAR_RUNS
            && least_rise > CLEAR_MULTIPLE * self.highest.max(timeline.tolerance.worse);
        if is_clear_in_every_run || has_doubled && heights.iter().all(|spike| rise > CLEAR_MULTIPLE * spike) {
            Reason::ClearAtOnce
        } else if has_doubled || self.newest_stands_out {
            Reason::OnlyNewest
        } else {
            Reason::UsualSpike
        }
    }
}

/// The highest spike of any case before its newest commit.
pub fn highest(heights: &[Vec<f64>]) -> f64 {
    heights.iter().flatten().copied().fold(0.0, f64::max)
}

/// How far each value but the first and the last lies above both of its neighbours. The `explained` ones, which came
/// with another machine or an accepted commit, are no noise.
pub fn heights(timeline: &Timeline, explained: impl Iterator<Item = usize>) -> Vec<f64> {
    let mut heights: Vec<f64> =
        timeline.values.windows(3).map(|values| values[1] - values[0].max(values[2])).collect();
    for index in explained {
        if let Some(height) = index.checked_sub(1).and_then(|index| heights.get_mut(index)) {
            *height = 0.0;
        }
    }
    heights
}
