//! Divides the change of a traced job among its kernels, its copies and its idle time.

use super::causes;
use super::groups::{Change, Group};
use super::launches::is_kernel_time;
use crate::metric::Metric;
use crate::model::{Breakdown, Item, JobUse, Part, Remark, Row, Sides, Verdict, title_on};

/// A breakdown names at most this many kernels, besides those that are clearly slower, and sums the others.
const MOST_KERNELS: usize = 12;
/// A kernel without a verdict of its own is named if it has this share of all the movement in a job that changed.
const NOTABLE_SHARE: f64 = 0.05;
/// Idle time below this share of a job is the rounding of its parts, and is not listed.
const LEAST_IDLE_SHARE: f64 = 1e-4;

/// What changed among the rows of one case and `metric`, for each device model on which anything did.
pub fn breakdowns(rows: &[Row], metric: &Metric) -> Vec<Breakdown> {
    let on_model = |total: &Row| {
        let job = total.job()?;
        let rows: Vec<&Row> = rows.iter().filter(|row| row.device_model == total.device_model).collect();
        breakdown(total, job, &rows, metric)
    };
    rows.iter().filter_map(on_model).collect()
}

fn breakdown(total: &Row, job: &JobUse, rows: &[&Row], metric: &Metric) -> Option<Breakdown> {
    let groups = if is_kernel_time(metric) { Group::all(rows) } else { Vec::new() };
    let has_moved = matches!(total.verdict, Verdict::Regressed | Verdict::LooksWorse | Verdict::Improved);
    let has_total_changed = has_moved && !groups.is_empty();
    let is_busier = rows.iter().any(|row| row.part == Part::Busy && row.outcome.blocks());

    let work: Sides<f64> = groups.iter().map(|group| group.sum(|work| work.totals)).sum();
    let steady = total.sides.as_ref().map(|side| side.centre).both().filter(|_| total.part == Part::Job);
    let totals = steady.unwrap_or(work);
    // The idle time is what the work leaves of the job, so that the shares add up.
    let idle = Sides::from_fn(|side| totals[side] - work[side]);

    let mut changes = Change::all(&groups);
    changes.sort_by(|a, b| b.totals().difference().abs().total_cmp(&a.totals().difference().abs()));
    let mut causes = if has_total_changed {
        causes::of_difference(totals.difference(), idle, &changes, &groups, job)
    } else if is_busier {
        causes::of_difference(work.difference(), Sides::default(), &changes, &groups, job)
    } else {
        causes::of_blocking_kernels(&changes, &groups, job)
    };
    if metric.name == records::field::TIME_MS {
        causes.extend(causes::of_start_up(rows, totals.old));
    }
    causes.extend(causes::of_surroundings(job));

    let is_ever_idle = idle.old.max(idle.new) > LEAST_IDLE_SHARE * totals.old;
    let items = items(&changes, is_ever_idle.then_some(idle), has_total_changed || is_busier);
    (!items.is_empty() || !causes.is_empty()).then(|| Breakdown {
        title: title_on(&total.case, None, total.device_model.as_deref()),
        metric: total.metric,
        totals,
        movement: has_total_changed.then_some(total.verdict),
        causes,
        items,
        stretches: job.stretches.clone(),
    })
}

/// `changes` come with the largest first. `has_moved` says whether their sum has a difference to explain.
fn items(changes: &[Change<'_>], idle: Option<Sides<f64>>, has_moved: bool) -> Vec<Item> {
    let totals = changes.iter().map(Change::totals).chain(idle);
    let movement: f64 = totals.map(|totals| totals.difference().abs()).sum();
    let (mut items, mut others) = (Vec::new(), Vec::new());
    for change in changes {
        let is_notable = has_moved && change.totals().difference().abs() > NOTABLE_SHARE * movement;
        if change.is_clearly_slower() || (items.len() < MOST_KERNELS && (change.has_changed() || is_notable))
        {
            items.push(item(change));
        } else {
            others.push(change.totals());
        }
    }
    if items.is_empty() && !has_moved {
        return items;
    }
    let plain = |short_name, totals| Item { short_name, kernel: None, totals, remarks: Vec::new() };
    items.extend(idle.map(|idle| plain("idle time".into(), idle)));
    items.sort_by(|a, b| b.totals.difference().total_cmp(&a.totals.difference()));
    if !others.is_empty() {
        items.push(plain(format!("all others ({})", others.len()), others.into_iter().sum()));
    }
    items
}

fn item(change: &Change<'_>) -> Item {
    let names =
        |groups: &[&Group<'_>]| groups.iter().map(|group| group.short_name().to_owned()).collect::<Vec<_>>();
    let first = change.groups[0];
    Item {
        short_name: cli::first_few(names(&change.groups), 2),
        kernel: first.kernel().map(str::to_owned),
        totals: change.totals(),
        remarks: if change.replaced.is_empty() {
            remarks(first)
        } else {
            vec![Remark::Replaces(names(&change.replaced))]
        },
    }
}

fn remarks(group: &Group<'_>) -> Vec<Remark> {
    let mut remarks = match group.changed_launches() {
        Some(Sides { old: 0.0, .. }) => return vec![Remark::New],
        Some(Sides { new: 0.0, .. }) => return vec![Remark::Gone],
        launches => Vec::from_iter(launches.map(Remark::Launches)),
    };
    let geometries = group.own_geometries();
    if geometries != Sides::default() {
        remarks.push(Remark::Geometries(geometries));
    }
    remarks
}
