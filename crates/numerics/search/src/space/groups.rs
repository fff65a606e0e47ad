//! Sorts constraints into groups that share no axis, and finds the one that leaves nothing.

use std::ops::ControlFlow::Break;

use super::solver::{Rules, Solver};
use super::{Axis, Barren, STEPS};

pub(super) fn whole(axes: &[Axis]) -> Vec<Vec<u32>> {
    axes.iter().map(|axis| (0..axis.len() as u32).collect()).collect()
}

/// Of the first `count` constraints, applies those on at most one axis to the domains, and groups the others with
/// the axes that they tie together. `None` if that already leaves nothing.
pub(super) fn narrow(
    axes: &[Axis],
    rules: &mut Rules,
    count: usize,
) -> Option<Vec<(Vec<usize>, Vec<usize>)>> {
    rules.domains = whole(axes);
    let mut point = vec![0; axes.len()];
    let mut groups: Vec<(Vec<usize>, Vec<usize>)> = Vec::new();
    for (index, constraint) in rules.constraints[..count].iter().enumerate() {
        match constraint.axes[..] {
            [] => (constraint.holds)(&point).then_some(())?,
            [axis] => {
                rules.domains[axis].retain(|&value| {
                    point[axis] = value;
                    (constraint.holds)(&point)
                });
                rules.domains[axis].first()?;
            }
            _ => {
                let (mut tied, mut ties) = (constraint.axes.clone(), vec![index]);
                for group in
                    groups.extract_if(.., |group| group.0.iter().any(|axis| constraint.axes.contains(axis)))
                {
                    tied.extend(group.0);
                    ties.extend(group.1);
                }
                tied.sort_unstable();
                tied.dedup();
                groups.push((tied, ties));
            }
        }
    }
    Some(groups)
}

/// Looks for the shortest run of constraints that provably leaves nothing.
pub(super) fn blame(axes: &[Axis], rules: &mut Rules, is_proven: bool) -> Barren {
    let all = rules.constraints.len();
    let mut is_in_doubt = false;
    for index in 0..all {
        let has_point = narrow(axes, rules, index + 1).map(|groups| {
            let Some((tied, ties)) =
                groups.iter().find(|group| group.0.iter().any(|a| rules.constraints[index].axes.contains(a)))
            else {
                return Some(true);
            };
            let (solver, mut point) = (Solver::failing_first(rules, tied, ties), vec![0; axes.len()]);
            let mut steps = STEPS / all as u64;
            let is_cut_short = solver.each(rules, &mut point, 0, &mut steps, &mut |_| Break(())).is_break();
            (steps > 0).then_some(is_cut_short)
        });
        match has_point.unwrap_or(Some(false)) {
            Some(false) => return Barren { constraint: Some(index), is_proven: true },
            None if index + 1 < all => is_in_doubt = true,
            _ => {}
        }
    }
    Barren { constraint: all.checked_sub(1).filter(|_| !is_in_doubt), is_proven }
}
