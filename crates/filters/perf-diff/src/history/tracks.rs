//! Regroups the results of the commits by case.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};

use super::commits::Commits;
use crate::load::{CaseId, Cases, pairing};
use crate::model::{Point, Verdict};

/// One case and part over all commits.
#[derive(Default)]
pub struct Track {
    pub case: String,
    pub part: Option<String>,
    pub points: Vec<Point>,
    /// Why the newest commit has no result, if it should have one.
    pub failure: Option<(Verdict, String)>,
    /// Whether the case left the suite before the two newest commits.
    pub is_retired: bool,
}

/// The track of each case that has a result or a failure. There must be at least two commits.
pub fn by_case(commits: Commits, cases: &Cases) -> Vec<Track> {
    let missing = missing_from_newest(&commits, cases);
    let newest = commits.len() - 1;
    let mut tracks: IndexMap<(CaseId, Option<String>), Track> = IndexMap::new();
    for (commit, side) in commits.into_values().enumerate() {
        for ((id, part), series) in side.series {
            let track = tracks.entry((id, part.clone())).or_default();
            track.case = series.spelling;
            track.part = part;
            if commit + 1 == newest && missing.contains(&(track.case.clone(), track.part.clone())) {
                track.failure = Some((Verdict::Missing, "the newest commit has no result".into()));
            }
            if commit == newest
                && let Some(reason) = series.failure
            {
                track.failure = Some((Verdict::Failed, reason));
            }
            if !series.values.is_empty() {
                track.points.push(Point { commit, value: stats::median(series.values) });
            }
        }
    }
    for track in tracks.values_mut() {
        let has_newest = track.points.last().is_some_and(|point| point.commit == newest);
        track.is_retired = !has_newest && track.failure.is_none();
    }
    tracks.into_values().filter(|track| !track.points.is_empty() || track.failure.is_some()).collect()
}

/// The cases and parts that the newest commit lacks, although the one before it has them.
fn missing_from_newest(commits: &Commits, cases: &Cases) -> HashSet<(String, Option<String>)> {
    let mut previous = commits[commits.len() - 2].clone();
    let newest = commits[commits.len() - 1].clone();
    pairing::follow_renames(&mut previous, &newest);
    pairing::pair(previous, newest, cases, &mut IndexSet::new())
        .into_iter()
        .filter(|pair| {
            !pair.old.values.is_empty() && pair.new.values.is_empty() && pair.new.failure.is_none()
        })
        .map(|pair| (pair.old.spelling, pair.part))
        .collect()
}
