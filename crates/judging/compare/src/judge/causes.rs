//! Finds what the traces show of why a job changed.

use records::field;

use super::groups::{Change, Group};
use super::idle;
use super::outcome::is_clearly_slower;
use crate::model::{Cause, Detail, JobUse, Row, Side, Sides, Subject, Work};

/// Something is a cause if it has this share of the job's difference.
const LEAST_SHARE: f64 = 0.2;
/// A sentence explains at most this many kernels, or kinds of time.
const MOST_EXPLAINED: usize = 3;
/// A kernel's difference is put down to its overlap if that moved the other way by this share of it.
const OVERLAP_SHARE: f64 = 0.5;

/// The causes of a `difference` in milliseconds, which the `idle` time and the `changes` add up to.
pub fn of_difference(
    difference: f64,
    idle: Sides<f64>,
    changes: &[Change<'_>],
    groups: &[Group<'_>],
    job: &JobUse,
) -> Vec<Cause> {
    // The idle time is the entry without a change.
    let mut shares: Vec<(f64, Option<&Change<'_>>)> =
        changes.iter().map(|change| (change.totals().difference() / difference, Some(change))).collect();
    shares.push((idle.difference() / difference, None));
    shares.retain(|(share, _)| *share >= LEAST_SHARE);
    shares.sort_by(|a, b| b.0.total_cmp(&a.0));

    let mut causes = Vec::new();
    for (_, change) in shares.into_iter().take(MOST_EXPLAINED) {
        match change.map(|change| of_change(change, groups, job)) {
            // Both kernels of a pair have the same overlap to tell of.
            Some(Cause::Overlap { pair, .. }) if causes.iter().any(|cause| is_overlap_of(cause, &pair)) => {}
            Some(cause) => causes.push(cause),
            None => causes.extend(idle::causes(idle, groups, job)),
        }
    }
    if causes.is_empty() {
        causes.push(Cause::Spread(groups.len()));
    }
    causes
}

fn is_overlap_of(cause: &Cause, [one, other]: &[Subject; 2]) -> bool {
    matches!(cause, Cause::Overlap { pair, .. } if pair.contains(one) && pair.contains(other))
}

/// What happened to the kernels that keep a job from passing although its totals hold.
pub fn of_blocking_kernels(changes: &[Change<'_>], groups: &[Group<'_>], job: &JobUse) -> Vec<Cause> {
    let blocking = changes.iter().filter(|change| change.blocks()).take(MOST_EXPLAINED);
    blocking.map(|change| of_change(change, groups, job)).collect()
}

/// The kernels among `rows` that only run at start-up, and lost more than the tolerance of a job of `job_ms`.
pub fn of_start_up(rows: &[&Row], job_ms: f64) -> Vec<Cause> {
    let cause = |row: &&Row| {
        let work =
            row.work().filter(|work| work.totals == Sides::default() && !work.is_launched_otherwise())?;
        let means = row.sides.as_ref().map(|side| side.centre).both()?;
        let times = means.map(|mean| mean * work.launches.old);
        let matters =
            row.part.kernel().is_some() && 100.0 * times.difference() > job_ms * row.tolerance.as_f64();
        (matters && is_clearly_slower(row))
            .then(|| Cause::StartUp { subject: Subject::Kernel(work.short_name.clone()), times })
    };
    rows.iter().filter_map(cause).take(MOST_EXPLAINED).collect()
}

/// The changes that a reader should know of, whatever became of the time.
pub fn of_surroundings(job: &JobUse) -> Vec<Cause> {
    let changed =
        |name| job.traits.as_ref().map(|side| side.text(name)).both().filter(|all| all.old != all.new);
    let mut causes = Vec::from_iter(job.peak_memory.map(Cause::PeakMemory));
    causes.extend(changed(field::DRIVER).map(|versions| Cause::Driver(versions.map(str::to_owned))));
    if let Some(lists) = changed(field::LIBRARIES) {
        let lists = lists.map(|list| list.split(", ").map(str::to_owned).collect::<Vec<_>>());
        let own = |side: Side| {
            lists[side].iter().filter(|one| !lists[side.other()].contains(one)).cloned().collect()
        };
        causes.extend(Some(Sides::from_fn(own)).filter(|own| *own != Sides::default()).map(Cause::Libraries));
    }
    causes
}

fn of_change(change: &Change<'_>, groups: &[Group<'_>], job: &JobUse) -> Cause {
    if !change.replaced.is_empty() {
        let sides = Sides { old: &change.replaced, new: &change.groups };
        let subjects = sides.map(|groups| groups.iter().map(|group| group.subject()).collect());
        return pageable(&subjects).unwrap_or(Cause::Replaced(subjects));
    }
    let group = change.groups[0];
    let (subject, totals) = (group.subject(), change.totals());
    // A few more launches do not explain a kernel that takes twice as long.
    let explains = |times: &Sides<f64>| {
        times.old.min(times.new) == 0.0
            || (times.new / times.old).ln() / (totals.new / totals.old).ln() >= 0.5
    };
    if let Some(times) = group.changed_launches().filter(explains) {
        return Cause::Launches { subject, times };
    }
    if let Some(side) = Side::BOTH.into_iter().find(|&side| totals[side.other()] == 0.0) {
        return Cause::CountsOnlyIn { side, subject };
    }
    overlap(group, groups).unwrap_or_else(|| Cause::Speed {
        subject,
        ratio: totals.new / totals.old,
        details: details(group.most_moved(|work| work.totals), job),
    })
}

/// The cause, if the weightiest copies of the sides differ only in whether their host memory is pinned.
fn pageable(subjects: &Sides<Vec<Subject>>) -> Option<Cause> {
    let (Subject::Copy(old), Subject::Copy(new)) = (&subjects.old[0], &subjects.new[0]) else { return None };
    let copies = Sides { old, new };
    let side = Side::BOTH
        .into_iter()
        .find(|&side| copies[side].replace("pageable", "pinned") == *copies[side.other()])?;
    Some(Cause::Pageable { side, copy: subjects[side][0].clone() })
}

fn overlap(group: &Group<'_>, groups: &[Group<'_>]) -> Option<Cause> {
    let times = group.sum(|work| work.overlap);
    let share = -times.difference() / group.sum(|work| work.totals).difference();
    let side = if times.old > times.new { Side::Old } else { Side::New };
    let other = group.most_moved(|work| work.overlap).traits[side].text(field::OVERLAPS)?;
    let other = groups.iter().find(|group| group.has_part(other))?;
    (share >= OVERLAP_SHARE).then(|| Cause::Overlap { pair: [group.subject(), other.subject()], times })
}

fn details(work: &Work, job: &JobUse) -> Vec<Detail> {
    let changed =
        |name| work.traits.as_ref().map(|side| side.number(name)).both().filter(|all| all.old != all.new);
    let registers = changed(field::REGISTERS);
    let mut details = Vec::from_iter(registers.map(Detail::Registers));
    details.extend(changed(field::STACK_BYTES).map(|stack| {
        // A stack also holds arrays and the frames of calls, so only one that comes as registers go is a spill.
        let is_spill = stack.old == 0 && registers.is_some_and(|registers| registers.new < registers.old);
        if is_spill { Detail::Spills(stack.new) } else { Detail::Stack(stack) }
    }));
    details.extend(changed(field::SHARED_BYTES).map(Detail::SharedMemory));
    if work.is_reshaped() {
        details
            .push(small_grid(work, job).unwrap_or_else(|| Detail::Geometries(work.own_geometries.clone())));
    }
    let bytes = Sides::from_fn(|side| (work.bytes[side] / work.launches[side].max(1.0)).round());
    if bytes.old != bytes.new {
        details.push(Detail::Bytes(bytes));
    }
    if let Some(code) = work.traits.as_ref().map(|side| side.text(field::CODE)).both() {
        details.push(if code.old == code.new { Detail::SameCode } else { Detail::OtherCode });
    }
    details
}

fn small_grid(work: &Work, job: &JobUse) -> Option<Detail> {
    let blocks_of = |side: Side| {
        let [Some(geometry)] = &work.own_geometries[side][..] else { return None };
        geometry.grid.split('x').try_fold(1, |blocks: u64, size| blocks.checked_mul(size.parse().ok()?))
    };
    let blocks = Sides::from_fn(blocks_of).both()?;
    let multiprocessors = job.traits.new.number(field::MULTIPROCESSORS)?;
    (blocks.new < multiprocessors.min(blocks.old)).then_some(Detail::SmallGrid { blocks, multiprocessors })
}
