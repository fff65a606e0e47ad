//! Keeps one slowdown of a traced job from counting three times, as `job`, `busy` and `gpu`.

use std::collections::HashMap;

use compare::model::{Part, Verdict};

use crate::model::Finding;
use crate::tracks::FEWEST_COMMITS;

/// Drops the findings on `busy` and `gpu` that those on their `job` speak for.
pub fn count_once(findings: &mut Vec<Finding>) {
    let key = |finding: &Finding| (finding.case.clone(), finding.device_model.clone());
    let mut jobs: HashMap<_, Vec<Finding>> = HashMap::new();
    for finding in findings.iter().filter(|finding| finding.part == Part::Job) {
        jobs.entry(key(finding)).or_default().push(finding.clone());
    }
    findings.retain(|finding| {
        let is_repeated = || jobs.get(&key(finding)).is_some_and(|job| speaks_for(job, finding));
        !(matches!(finding.part, Part::Busy | Part::Gpu) && is_repeated())
    });
}

/// `job` holds all findings on the part `job`, and `other` is one on `busy` or `gpu`.
fn speaks_for(job: &[Finding], other: &Finding) -> bool {
    if !other.is_change() {
        return true;
    }
    let Some([from, to]) = span(other) else {
        return job.iter().any(|finding| finding.verdict == other.verdict);
    };
    if other.part == Part::Gpu {
        // A history can begin with traces that have no job, and there `gpu` decides.
        let points = &job[0].points;
        return points.len() >= FEWEST_COMMITS && points[FEWEST_COMMITS / 2 - 1].commit <= from;
    }
    let has_moved = |finding: &&Finding| matches!(finding.verdict, Verdict::Regressed | Verdict::Improved);
    job.iter().filter(has_moved).filter_map(span).any(|[first, last]| first < to && from < last)
}

/// The commits before and after a change.
fn span(finding: &Finding) -> Option<[usize; 2]> {
    Some([finding.step?.previous_commit, finding.commit?])
}
