//! Finds what the traces show of why the GPU is idle for longer, or less long.

use records::field;

use super::groups::Group;
use crate::model::{Cause, JobUse, Sides, Subject, Work};

/// The use of graphs has changed if this share of the launches went into them or out of them.
const LEAST_GRAPH_SHIFT: f64 = 0.1;
/// The idle time has a place if this share of its difference lies before one kernel or copy.
const BEFORE_SHARE: f64 = 0.5;
/// It follows a new kernel or copy if this share of its difference lies after that.
const AFTER_SHARE: f64 = 0.3;

/// The causes of the change of a job's `idle` time. The last one says where that time lies.
pub fn causes(idle: Sides<f64>, groups: &[Group<'_>], job: &JobUse) -> Vec<Cause> {
    let sign = idle.difference().signum();
    let graphs = job.graph_shares.filter(|shares| -sign * shares.difference() >= LEAST_GRAPH_SHIFT);
    let waits = job.syncs.filter(|waits| sign * waits.difference() > 0.0);

    let share_of = |own: Sides<f64>| own.difference() / idle.difference();
    let lasting = groups.iter().filter(|group| group.launches().new > 0.0);
    let shares = lasting.map(|group| (share_of(group.sum(|work| work.idle)), group));
    let place = shares.filter(|(share, _)| *share >= BEFORE_SHARE).max_by(|a, b| a.0.total_cmp(&b.0));
    let times = place.map_or(idle, |(_, group)| {
        let launches = group.sum(|work| work.steady_launches);
        Sides::from_fn(|side| group.sum(|work| work.idle)[side] / launches[side].max(1.0))
    });
    let after = new_forerunner(groups, |work| share_of(work.idle)).filter(|_| sign > 0.0);
    let place = Cause::Idle { times, before: place.map(|(_, group)| group.subject()), after };
    graphs.map(Cause::Graph).into_iter().chain(waits.map(Cause::Waits)).chain([place]).collect()
}

/// The kernel or copy that only NEW launches, and that much of the new idle time follows.
fn new_forerunner(groups: &[Group<'_>], share_of: impl Fn(&Work) -> f64) -> Option<Subject> {
    let share_after = |forerunner: &Group<'_>| -> f64 {
        let follows = |work: &&Work| {
            work.traits.new.text(field::IDLE_AFTER).is_some_and(|part| forerunner.has_part(part))
        };
        groups
            .iter()
            .flat_map(|group| &group.rows)
            .map(|&(_, work)| work)
            .filter(follows)
            .map(&share_of)
            .sum()
    };
    let mut new = groups.iter().filter(|group| group.launches().old == 0.0);
    new.find(|group| share_after(group) >= AFTER_SHARE).map(Group::subject)
}
