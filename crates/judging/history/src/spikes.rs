//! Tells whether the newest commit looks worse than the noise has made earlier commits look.
//!
//! In a large suite nearly every commit has a few cases that are far too slow, and fast again at the next one.

use std::collections::BTreeMap;
use std::f64::consts::LN_2;

use stats::{Change, Decision, Timeline};

use crate::tracks::Track;

/// Whether the cases that are worse only at their newest commit, taken together, rose by more than the lone spikes
/// of all but `alpha` of the earlier commits. A doubling always does, however noisy some other case is.
pub fn newest_stands_out(
    tracks: &[Track],
    timelines: &[Timeline],
    changes: &[Vec<Change>],
    alpha: f64,
) -> bool {
    // Sums of squares weigh one large rise as well as many small ones.
    let (mut newest, mut by_commit) = (0.0, BTreeMap::new());
    for ((track, timeline), changes) in tracks.iter().zip(timelines).zip(changes) {
        for (values, point) in timeline.values.windows(3).zip(track.points.iter().skip(1)) {
            let spike = values[1] - values[0].max(values[2]);
            let sum = by_commit.entry(point.commit).or_insert(0.0);
            if spike > timeline.tolerance.worse {
                *sum += spike.min(LN_2).powi(2);
            }
        }
        let is_open = |change: &&Change| change.decision == Decision::Undecided && !change.may_be_machine;
        if let Some(change) = changes.iter().find(is_open).filter(|_| !track.is_retired) {
            let rise = change.levels[1] - change.levels[0];
            if rise >= LN_2 {
                return true;
            }
            newest += rise.powi(2);
        }
    }
    let as_bad = by_commit.values().filter(|&&earlier| earlier >= newest).count();
    as_bad as f64 <= alpha * by_commit.len() as f64
}
