//! The verdicts that follow from which side has samples at all.

use crate::load::Series;
use crate::metric::Metric;
use crate::model::{Reason, Side, Sides};

pub enum Presence {
    /// Both sides have samples to compare.
    Both,
    /// For this reason there is nothing to compare.
    Lacking(Reason),
    /// Neither side has a sample, and NEW did not fail.
    Neither,
}

pub fn check(sides: Sides<&Series>, metric: &Metric) -> Presence {
    let Sides { old, new } = sides;
    if let Some(error) = new.failure.clone() {
        let never_ran = old.has_not_started && new.has_not_started && !old.has_result() && !new.has_result();
        return Presence::Lacking(if never_ran { Reason::NotStarted(error) } else { Reason::Failed(error) });
    }
    if let Some(doubt) = new.doubt.as_deref().or(old.doubt.as_deref()) {
        return Presence::Lacking(Reason::UnknownIdentity(doubt.into()));
    }
    // A kernel that takes no time did not run. Only a timer that misses now and then on both sides is excused.
    let is_mostly_zero = new.zero_times as usize > new.values.len() + new.disturbed.len();
    if new.zero_times > 0 && (old.zero_times == 0 || is_mostly_zero) {
        return Presence::Lacking(Reason::NoTime);
    }
    Presence::Lacking(match (old.has_result(), new.has_result()) {
        (false, false) => return Presence::Neither,
        (false, true) => old.failure.clone().map_or(Reason::OnlyIn(Side::New), Reason::Repaired),
        (true, false) if new.lacks_metric => Reason::LacksMetric(metric.name.clone()),
        (true, false) if new.is_skipped => Reason::Skipped,
        (true, false) => Reason::OnlyIn(Side::Old),
        (true, true) if !old.values.is_empty() && !new.values.is_empty() => return Presence::Both,
        (true, true) if old.values.is_empty() && old.disturbed.is_empty() => Reason::NoTimeInOld,
        (true, true) => Reason::AllDisturbed(
            Side::BOTH.into_iter().filter(|&side| sides[side].values.is_empty()).collect(),
        ),
    })
}
