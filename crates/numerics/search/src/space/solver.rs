//! Backtracking over the axes that constraints tie together. Effort is counted in steps, about one for each call
//! of a constraint, so that a result never depends on the speed of the machine.

use std::cmp::Reverse;
use std::ops::ControlFlow::{self, Break, Continue};

use rand::Rng;
use rand::rngs::SmallRng;

use super::axis::Constraint;

/// An order in which to set axes, each with the constraints that can be checked once it is set.
pub(crate) struct Solver {
    levels: Vec<Level>,
}

struct Level {
    axis: usize,
    checks: Vec<usize>,
}

/// What a solver works on: the constraints, and each axis's values that pass the constraints on it alone.
pub(crate) struct Rules {
    pub constraints: Vec<Constraint>,
    pub domains: Vec<Vec<u32>>,
}

impl Solver {
    pub fn in_order(rules: &Rules, axes: &[usize], constraints: &[usize]) -> Self {
        let mut levels: Vec<Level> = axes.iter().map(|&axis| Level { axis, checks: Vec::new() }).collect();
        for &index in constraints {
            if let Some(last) =
                levels.iter_mut().rfind(|level| rules.constraints[index].axes.contains(&level.axis))
            {
                last.checks.push(index);
            }
        }
        Self { levels }
    }

    /// A solver that always sets next the axes of the constraint that is cheapest to complete, so that dead
    /// ends show early.
    pub fn failing_first(rules: &Rules, axes: &[usize], constraints: &[usize]) -> Self {
        let mut order = Vec::new();
        let readers =
            |axis| constraints.iter().filter(|&&c| rules.constraints[c].axes.contains(&axis)).count();
        loop {
            let unset = |&index: &usize| -> Vec<usize> {
                axes.iter()
                    .copied()
                    .filter(|a| rules.constraints[index].axes.contains(a) && !order.contains(a))
                    .collect()
            };
            let size = |axes: &Vec<usize>| {
                axes.iter().fold(1u64, |n, &a| n.saturating_mul(rules.domains[a].len() as u64))
            };
            let Some(mut next) =
                constraints.iter().map(unset).filter(|axes| !axes.is_empty()).min_by_key(size)
            else {
                return Self::in_order(rules, &order, constraints);
            };
            next.sort_by_key(|&axis| (Reverse(readers(axis)), rules.domains[axis].len()));
            order.extend(next);
        }
    }

    /// Shows `visit` every solution that keeps the axes before `depth`. Breaks if it does, or when `steps` run out.
    pub fn visit_solutions(
        &self,
        rules: &Rules,
        point: &mut [u32],
        depth: usize,
        steps: &mut u64,
        visit: &mut impl FnMut(&[u32]) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let Some(level) = self.levels.get(depth) else { return visit(point) };
        for &value in &rules.domains[level.axis] {
            if level.admits(rules, point, value, steps)? {
                self.visit_solutions(rules, point, depth + 1, steps, visit)?;
            }
        }
        Continue(())
    }

    /// Moves `point` to the first solution that keeps the axes before `depth` and has at least `least` there.
    pub fn first(&self, rules: &Rules, point: &mut [u32], depth: usize, least: u32) -> bool {
        let Some(level) = self.levels.get(depth) else { return true };
        let domain = &rules.domains[level.axis];
        let mut unlimited = u64::MAX;
        for &value in &domain[domain.partition_point(|&value| value < least)..] {
            if level.admits(rules, point, value, &mut unlimited) == Continue(true)
                && self.first(rules, point, depth + 1, 0)
            {
                return true;
            }
        }
        false
    }

    /// One descent through random values, trying up to `tries_per_axis` of them on each axis.
    pub fn random_descent(
        &self,
        rules: &Rules,
        point: &mut [u32],
        tries_per_axis: usize,
        steps: &mut u64,
        random: &mut SmallRng,
    ) -> bool {
        // A prime above any axis's length, so that the stride visits each value once.
        const STRIDE: usize = 2_654_435_761;
        'levels: for level in &self.levels {
            let domain = &rules.domains[level.axis];
            let start = random.random_range(0..domain.len());
            for attempt in 0..domain.len().min(tries_per_axis) {
                let value = domain[(start + attempt * STRIDE) % domain.len()];
                if level.admits(rules, point, value, steps) == Continue(true) {
                    continue 'levels;
                }
            }
            return false;
        }
        true
    }
}

impl Level {
    fn admits(&self, rules: &Rules, point: &mut [u32], value: u32, steps: &mut u64) -> ControlFlow<(), bool> {
        if *steps == 0 {
            return Break(());
        }
        point[self.axis] = value;
        let broken = self.checks.iter().position(|&index| !(rules.constraints[index].holds)(point));
        *steps = steps.saturating_sub(broken.map_or(self.checks.len().max(1), |at| at + 1) as u64);
        Continue(broken.is_none())
    }
}
