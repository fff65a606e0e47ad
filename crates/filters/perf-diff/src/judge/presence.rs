//! The verdicts that follow from which side has samples at all.

use crate::load::Series;
use crate::metric::Metric;
use crate::model::Verdict;

pub enum Presence {
    /// The verdict needs no comparison. It may come with a reason.
    Decided(Verdict, Option<String>),
    /// Both sides have samples to compare.
    Both,
    /// Neither side has a sample, and NEW did not fail.
    Neither,
}

pub fn check(old: &Series, new: &Series, metric: &Metric) -> Presence {
    let failed = |reason: String| Presence::Decided(Verdict::Failed, Some(reason));
    let (has_old, has_new) = (!old.values.is_empty(), !new.values.is_empty());
    if let Some(reason) = &new.failure {
        return failed(reason.clone());
    }
    // A kernel that takes no time did not run.
    if metric.is_time() && has_old && new.values.contains(&0.0) && !old.values.contains(&0.0) {
        return failed("the time is 0".into());
    }
    match (has_old, has_new) {
        (true, true) => Presence::Both,
        (true, false) if new.lacks_metric => failed(format!("NEW has no {}", metric.name)),
        (true, false) if new.is_skipped => Presence::Decided(Verdict::Missing, Some("skipped in NEW".into())),
        (true, false) => Presence::Decided(Verdict::Missing, None),
        (false, true) => {
            Presence::Decided(Verdict::New, old.failure.as_ref().map(|reason| format!("in OLD: {reason}")))
        }
        (false, false) => Presence::Neither,
    }
}
