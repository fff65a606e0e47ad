//! Lists the kernels that explain how a traced job changed.

use indexmap::IndexMap;
use trace::Geometry;

use super::outcome::{has_changed, is_clearly_slower};
use crate::model::{Breakdown, KernelChange, KernelUse, Part, Remark, Row, Sides, Verdict};

/// A breakdown names at most this many kernels, besides those that are clearly slower, and sums the others.
const MOST_KERNELS: usize = 12;
/// A kernel without a verdict of its own is named if it has this share of all the movement in a job that changed.
const NOTABLE_SHARE: f64 = 0.05;

/// One kernel's rows: one for each geometry.
#[derive(Default)]
struct Group<'a> {
    uses: IndexMap<&'a Option<Geometry<Box<str>>>, &'a KernelUse>,
    has_changed: bool,
    is_slower: bool,
}

/// What changed among the rows of one case and metric, if anything did.
pub fn breakdown(job: &[Row]) -> Option<Breakdown> {
    let mut groups: IndexMap<&str, Group<'_>> = IndexMap::new();
    for row in job {
        let (Part::Kernel { name, geometry }, Some(kernel)) = (&row.part, &row.kernel) else { continue };
        let group = groups.entry(name).or_default();
        group.uses.insert(geometry, kernel);
        group.has_changed |= has_changed(row) || kernel.is_launched_otherwise();
        group.is_slower |= is_clearly_slower(row);
    }
    if groups.is_empty() {
        return None;
    }
    let has_total_changed = job
        .iter()
        .any(|row| row.part == Part::Gpu && matches!(row.verdict, Verdict::Regressed | Verdict::Improved));
    let mut changes: Vec<(KernelChange, &Group<'_>)> =
        groups.values().map(|group| (group.change(), group)).collect();
    changes.sort_by(|(a, _), (b, _)| b.difference().abs().total_cmp(&a.difference().abs()));
    let movement: f64 = changes.iter().map(|(change, _)| change.difference().abs()).sum();
    let totals = Sides::from_fn(|side| changes.iter().map(|(change, _)| change.totals[side]).sum());

    let (mut kernels, mut others) = (Vec::new(), Vec::new());
    for (change, group) in changes {
        let is_notable = has_total_changed && change.difference().abs() > NOTABLE_SHARE * movement;
        if group.is_slower || (kernels.len() < MOST_KERNELS && (group.has_changed || is_notable)) {
            kernels.push(change);
        } else {
            others.push(change);
        }
    }
    if kernels.is_empty() && !has_total_changed {
        return None;
    }
    kernels.sort_by(|a, b| b.difference().total_cmp(&a.difference()));
    if !others.is_empty() {
        kernels.push(KernelChange {
            short_name: format!("all others ({})", others.len()),
            totals: Sides::from_fn(|side| others.iter().map(|other| other.totals[side]).sum()),
            remarks: Vec::new(),
        });
    }
    Some(Breakdown { title: job[0].case.clone(), totals, has_total_changed, kernels })
}

impl Group<'_> {
    fn change(&self) -> KernelChange {
        let totals = Sides::from_fn(|side| self.uses.values().map(|used| used.totals[side]).sum());
        KernelChange { short_name: self.uses[0].short_name.clone(), totals, remarks: self.remarks() }
    }

    fn remarks(&self) -> Vec<Remark> {
        let launches: Sides<f64> =
            Sides::from_fn(|side| self.uses.values().map(|used| used.launches[side]).sum());
        if launches.old == 0.0 || launches.new == 0.0 {
            return vec![if launches.old == 0.0 { Remark::New } else { Remark::Gone }];
        }
        let mut remarks = Vec::new();
        if launches.old != launches.new && !self.uses.values().any(|used| used.has_chosen_count) {
            remarks.push(Remark::Launches(launches));
        }
        let geometries: Sides<Vec<_>> = Sides::from_fn(|side| {
            let own = self.uses.iter().filter(|(_, used)| used.launches[side.other()] == 0.0);
            own.map(|(&geometry, _)| geometry.clone()).collect()
        });
        if geometries != Sides::default() {
            remarks.push(Remark::Geometries(geometries));
        }
        remarks
    }
}
