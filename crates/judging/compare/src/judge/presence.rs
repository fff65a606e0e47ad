//! The verdicts that follow from which side has samples at all.

use crate::load::Series;
use crate::metric::Metric;
use crate::model::Verdict;

pub enum Presence {
    /// The verdict needs no comparison. It may come with a reason.
    Decided(Verdict, Option<String>),
    /// Both sides have results, but for this reason one has none to trust.
    CannotTell { reason: String, would_samples_help: bool },
    /// Both sides have samples to compare.
    Both,
    /// Neither side has a sample, and NEW did not fail.
    Neither,
}

pub fn check(old: &Series, new: &Series, metric: &Metric) -> Presence {
    let failed = |reason: String| Presence::Decided(Verdict::Failed, Some(reason));
    if let Some(reason) = &new.failure {
        if old.has_not_started && new.has_not_started && !old.has_result() && !new.has_result() {
            let reason = format!("cannot tell: the command did not start on either side ({reason})");
            return Presence::CannotTell { reason, would_samples_help: false };
        }
        return failed(reason.clone());
    }
    // A kernel that takes no time did not run. Only a timer that misses now and then on both sides is excused.
    let is_mostly_zero = new.zero_times as usize > new.values.len() + new.disturbed.len();
    if new.zero_times > 0 && (old.zero_times == 0 || is_mostly_zero) {
        return failed("the time is 0, so nothing was measured".into());
    }
    match (old.has_result(), new.has_result()) {
        (true, true) => check_trust(old, new),
        (true, false) if new.lacks_metric => failed(format!("NEW has no {}", metric.name)),
        (true, false) if new.is_skipped => Presence::Decided(Verdict::Missing, Some("skipped in NEW".into())),
        (true, false) => Presence::Decided(Verdict::Missing, None),
        (false, true) => {
            Presence::Decided(Verdict::New, old.failure.as_ref().map(|reason| format!("in OLD: {reason}")))
        }
        (false, false) => Presence::Neither,
    }
}

fn check_trust(old: &Series, new: &Series) -> Presence {
    if old.values.is_empty() && old.disturbed.is_empty() {
        let reason = "cannot tell: the time is 0 in OLD, so nothing was measured there".into();
        return Presence::CannotTell { reason, would_samples_help: false };
    }
    let sides = match (old.values.is_empty(), new.values.is_empty()) {
        (false, false) => return Presence::Both,
        (true, false) => "OLD",
        (false, true) => "NEW",
        (true, true) => "OLD and NEW",
    };
    let reason = format!("cannot tell: every sample in {sides} was disturbed; measure it again");
    Presence::CannotTell { reason, would_samples_help: true }
}
