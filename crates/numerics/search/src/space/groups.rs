//! Sorts constraints into groups that share no axis, and finds the one that leaves nothing.

use std::ops::ControlFlow::Break;

use super::axis::{Axis, Barren};
use super::solver::{Rules, Solver};
use crate::constants::space::DIAGNOSIS_STEPS;

/// Every index of every axis.
pub(super) fn full_domains(axes: &[Axis]) -> Vec<Vec<u32>> {
    axes.iter().map(|axis| (0..axis.len() as u32).collect()).collect()
}

/// Of the first `count` constraints, applies those on at most one axis to the domains, and groups the others with
/// the axes that they tie together. `None` if that already leaves nothing.
pub(super) fn narrow(
    axes: &[Axis],
    rules: &mut Rules,
    count: usize,
) -> Option<Vec<(Vec<usize>, Vec<usize>)>> {
    rules.domains = full_domains(axes);
    let mut point = vec![0; axes.len()];
    let mut groups: Vec<(Vec<usize>, Vec<usize>)> = Vec::new();
    for (index, constraint) in rules.constraints[..count].iter().enumerate() {
        match constraint.axes[..] {
            [] => {
                if !(constraint.holds)(&point) {
                    return None;
                }
            }
            [axis] => {
                rules.domains[axis].retain(|&value| {
                    point[axis] = value;
                    (constraint.holds)(&point)
                });
                if rules.domains[axis].is_empty() {
                    return None;
                }
            }
            _ => {
                let mut tied = constraint.axes.clone();
                let mut ties = vec![index];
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
pub(super) fn diagnose(axes: &[Axis], rules: &mut Rules, is_proven: bool) -> Barren {
    let all = rules.constraints.len();
    let mut is_earlier_undecided = false;
    for index in 0..all {
        let none_left = Barren { constraint: Some(index), is_proven: true };
        let Some(groups) = narrow(axes, rules, index + 1) else { return none_left };
        let own_axes = &rules.constraints[index].axes;
        let Some((tied, ties)) =
            groups.iter().find(|group| group.0.iter().any(|axis| own_axes.contains(axis)))
        else {
            continue;
        };
        let solver = Solver::failing_first(rules, tied, ties);
        let mut steps = DIAGNOSIS_STEPS / all as u64;
        let outcome =
            solver.visit_solutions(rules, &mut vec![0; axes.len()], 0, &mut steps, &mut |_| Break(()));
        if steps == 0 {
            is_earlier_undecided |= index + 1 < all;
        } else if outcome.is_continue() {
            return none_left;
        }
    }
    Barren { constraint: all.checked_sub(1).filter(|_| !is_earlier_undecided), is_proven }
}
