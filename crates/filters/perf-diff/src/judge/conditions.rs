//! Whether the two sides of a case ran under different conditions: with other solvers, or on other devices.

use std::collections::BTreeSet;

use crate::load::{PlaceId, Places, Series};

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
