//! Lists the kernels that explain how a traced job changed.

use indexmap::IndexMap;

use super::blame::{has_changed, is_clearly_slower, is_total};
use crate::model::{Breakdown, KernelChange, KernelUse, Row, Verdict};

/// A breakdown names at most this many kernels, besides those that are clearly slower, and sums the others.
const MOST_KERNELS: usize = 12;
/// A kernel without a verdict of its own is named if it has this share of all the movement in a job that changed.
const NOTABLE_SHARE: f64 = 0.05;
/// A remark spells out at most this many geometries a side.
const MOST_GEOMETRIES: usize = 2;

/// One kernel's rows: one for each geometry.
#[derive(Default)]
struct Group<'a> {
    uses: IndexMap<&'a str, &'a KernelUse>,
    has_changed: bool,
    is_slower: bool,
}

/// What changed among the rows of one case and metric, if anything did.
pub fn breakdown(job: &[Row]) -> Option<Breakdown> {
    let mut groups: IndexMap<&str, Group<'_>> = IndexMap::new();
    for row in job {
        let Some(kernel) = &row.kernel else { continue };
        let group = groups.entry(&kernel.name).or_default();
        group.uses.insert(&kernel.geometry, kernel);
        group.has_changed |= has_changed(row) || kernel.is_launched_otherwise();
        group.is_slower |= is_clearly_slower(row);
    }
    let has_total_changed =
        job.iter().any(|row| is_total(row) && matches!(row.verdict, Verdict::Regressed | Verdict::Improved));
    let mut changes: Vec<(KernelChange, &Group<'_>)> =
        groups.values().map(|group| (group.change(), group)).collect();
    changes.sort_by(|(a, _), (b, _)| b.difference().abs().total_cmp(&a.difference().abs()));
    let movement: f64 = changes.iter().map(|(change, _)| change.difference().abs()).sum();
    let totals = [0, 1].map(|side| changes.iter().map(|(change, _)| change.totals[side]).sum());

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
            totals: [0, 1].map(|side| others.iter().map(|other| other.totals[side]).sum()),
            remarks: Vec::new(),
        });
    }
    Some(Breakdown { title: job[0].case.clone(), totals, has_total_changed, kernels })
}

impl Group<'_> {
    fn change(&self) -> KernelChange {
        let first = self.uses[0];
        let short_name =
            first.short_part.strip_suffix(&first.geometry).unwrap_or(&first.short_part).trim_end();
        let totals = [0, 1].map(|side| self.uses.values().map(|used| used.totals[side]).sum());
        KernelChange { short_name: short_name.into(), totals, remarks: self.remarks() }
    }

    fn remarks(&self) -> Vec<String> {
        let [old, new]: [f64; 2] =
            [0, 1].map(|side| self.uses.values().map(|used| used.launches[side]).sum());
        if old == 0.0 || new == 0.0 {
            return vec![if old == 0.0 { "new" } else { "gone" }.into()];
        }
        let mut remarks = Vec::new();
        if old != new && !self.uses.values().any(|used| used.has_chosen_count) {
            let way = if new > old { "more" } else { "less" };
            remarks.push(format!("launched {way} often: {old} to {new} times"));
        }
        match [0, 1].map(|side| self.geometries_only_on(side)) {
            [Some(gone), Some(new)] => remarks.push(format!("another geometry: {gone} to {new}")),
            [Some(gone), None] => remarks.push(format!("no longer with geometry {gone}")),
            [None, Some(new)] => remarks.push(format!("also with geometry {new}")),
            [None, None] => {}
        }
        remarks
    }

    fn geometries_only_on(&self, side: usize) -> Option<String> {
        let own = self.uses.values().filter(|used| used.launches[1 - side] == 0.0);
        let own: Vec<String> =
            own.map(|used| used.geometry.replace("<<<", "(").replace(">>>", ")")).collect();
        match own.len() {
            0 => None,
            1..=MOST_GEOMETRIES => Some(own.join(" and ")),
            count => Some(format!("{} and {} more", own[0], count - 1)),
        }
    }
}
