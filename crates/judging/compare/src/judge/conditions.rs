//! The conditions that leave a verdict in doubt: other solvers, other devices, or too few processes.

use std::collections::BTreeSet;

use crate::load::{PlaceId, Places, Series};
use crate::model::{Condition, Row, Side};

/// Whether one side used a solver that the other did not. A side that names none cannot differ.
pub fn has_solver_changed(old: &Series, new: &Series) -> bool {
    if old.solvers.is_empty() || new.solvers.is_empty() {
        return false;
    }
    let is_subset = |some: &[String], others: &[String]| {
        some.iter().all(|one| others.iter().any(|other| is_same_solver(one, other)))
    };
    !is_subset(&old.solvers, &new.solvers) || !is_subset(&new.solvers, &old.solvers)
}

/// A name that test_perf.py cut short is the same solver as the whole name.
fn is_same_solver(a: &str, b: &str) -> bool {
    a == b || a == miopen::short_solver_name(b) || b == miopen::short_solver_name(a)
}

/// A place of OLD and a place of NEW, if one side ran somewhere that the other did not.
pub fn device_change(old: &Series, new: &Series, places: &Places) -> Option<[PlaceId; 2]> {
    let [old, new] = [old, new].map(|series| series.places.iter().copied().collect::<BTreeSet<PlaceId>>());
    let (&first_old, &first_new) = (old.first()?, new.first()?);
    let only_in = |own: &BTreeSet<PlaceId>, other: &BTreeSet<PlaceId>| {
        own.iter().copied().find(|&a| other.iter().all(|&b| places.differ(a, b)))
    };
    if let Some(only_old) = only_in(&old, &new) {
        return Some([only_old, first_new]);
    }
    only_in(&new, &old).map(|only_new| [first_old, only_new])
}

/// What the conditions of `rows` leave in doubt. `device_change` is an example of one, if any row has one.
pub fn warnings(rows: &[Row], device_change: Option<[PlaceId; 2]>, places: &Places) -> Vec<String> {
    let share = |holds: fn(&Row) -> bool| {
        let count = rows.iter().filter(|row| holds(row)).count();
        (count > 0).then(|| format!("{count} of {} cases", rows.len()))
    };
    let mut warnings = Vec::new();
    if let (Some(change), Some(share)) = (device_change, share(|row| row.has(Condition::DevicesDiffer))) {
        let [old, new] = change.map(|place| places.describe(place));
        warnings.push(format!(
            "the sides ran on different devices in {share}, such as {old} and {new}; \
             two cards of one model can differ by 14 %, which perf-gate avoids"
        ));
    }
    if let Some(share) = share(|row| row.has(Condition::OneProcessASide)) {
        warnings.push(format!(
            "{share} ran in one process a side, so their verdicts rest on its repetitions, which cannot show \
             how much two processes differ; run each side several times, as perf-gate does"
        ));
    }
    if let Some(share) = share(is_one_process_against_several) {
        warnings.push(format!(
            "{share} ran in one process on one side, whose repetitions count as one sample and cannot show \
             how much its processes differ; the noise is taken from the other side"
        ));
    }
    warnings
}

fn is_one_process_against_several(row: &Row) -> bool {
    Side::BOTH.iter().any(|&side| row.sides[side].samples.len() == 1 && row.sides[side].repetitions > 1)
}
