//! Axes that constraints tie together. A space is the cross product of its blocks and its free axes.

use std::collections::BTreeSet;
use std::ops::ControlFlow::{Break, Continue};

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use super::axis::Barren;
use super::solver::{Rules, Solver};
use crate::constants::space::{
    MOST_CELLS, MOVED_AXIS_WEIGHT, REPAIR_DRAWS, SAMPLE_SIZE, UNIFORM_STEPS_DIVISOR,
};

pub(crate) struct Block {
    /// The block's axes, in ascending order.
    pub axes: Vec<usize>,
    /// Members, sorted, each as one index for each of `axes`: all of them unless `unlisted`.
    cells: Vec<u32>,
    unlisted: Option<Unlisted>,
}

struct Unlisted {
    constraints: Vec<usize>,
    failing_first: Solver,
    in_order: Solver,
}

impl Block {
    pub fn listed<'a>(axes: Vec<usize>, rows: impl Iterator<Item = &'a [u32]>) -> Self {
        let mut rows: Vec<&[u32]> = rows.collect();
        rows.sort_unstable();
        rows.dedup();
        Self { axes, cells: rows.concat(), unlisted: None }
    }

    /// Lists the members if `steps` suffice, and samples them otherwise.
    pub fn solve(
        rules: &Rules,
        axes: Vec<usize>,
        constraints: Vec<usize>,
        steps: u64,
    ) -> Result<Self, Barren> {
        let failing_first = Solver::failing_first(rules, &axes, &constraints);
        let mut point = vec![0; rules.domains.len()];
        let mut cells = Vec::new();
        let listing = failing_first.visit_solutions(rules, &mut point, 0, &mut { steps }, &mut |point| {
            cells.extend(axes.iter().map(|&axis| point[axis]));
            if cells.len() > MOST_CELLS { Break(()) } else { Continue(()) }
        });
        let found = cells.chunks(axes.len());
        if listing.is_continue() {
            return if cells.is_empty() {
                Err(Barren { constraint: None, is_proven: true })
            } else {
                Ok(Self::listed(axes, found))
            };
        }

        let mut sample = BTreeSet::new();
        let mut random = SmallRng::seed_from_u64(0);
        let mut left = steps;
        // Descents that try one value an axis are uniform over the members. Those that try all find rare members.
        while left > 0 && sample.len() < SAMPLE_SIZE {
            let tries_per_axis = if left > steps - steps / UNIFORM_STEPS_DIVISOR { 1 } else { usize::MAX };
            if failing_first.random_descent(rules, &mut point, tries_per_axis, &mut left, &mut random) {
                sample.insert(axes.iter().map(|&axis| point[axis]).collect::<Vec<u32>>());
            }
        }
        if sample.len() < SAMPLE_SIZE {
            let stride = found.len() / SAMPLE_SIZE + 1;
            sample.extend(found.step_by(stride).map(<[u32]>::to_vec));
        }
        if sample.is_empty() {
            return Err(Barren { constraint: None, is_proven: false });
        }
        let in_order = Solver::in_order(rules, &axes, &constraints);
        let unlisted = Some(Unlisted { constraints, failing_first, in_order });
        Ok(Self { unlisted, ..Self::listed(axes, sample.iter().map(Vec::as_slice)) })
    }

    fn len(&self) -> usize {
        self.cells.len() / self.axes.len()
    }

    fn row(&self, index: usize) -> &[u32] {
        &self.cells[index * self.axes.len()..][..self.axes.len()]
    }

    fn place(&self, row: &[u32], point: &mut [u32]) {
        for (&axis, &value) in self.axes.iter().zip(row) {
            point[axis] = value;
        }
    }

    /// The first row that agrees with `point` before `depth` and has at least `least` there.
    fn seek(&self, point: &[u32], depth: usize, least: u32) -> Option<&[u32]> {
        let compare = |row: &[u32]| {
            row[..depth].iter().copied().cmp(self.axes[..depth].iter().map(|&axis| point[axis]))
        };
        let mut low = 0;
        let mut high = self.len();
        while low < high {
            let middle = low.midpoint(high);
            let row = self.row(middle);
            if compare(row).then(row[depth].cmp(&least)).is_lt() { low = middle + 1 } else { high = middle }
        }
        (low < self.len()).then(|| self.row(low)).filter(|row| compare(row).is_eq())
    }

    pub fn contains(&self, rules: &Rules, point: &[u32]) -> bool {
        if let Some(unlisted) = &self.unlisted {
            return self.axes.iter().all(|&axis| rules.domains[axis].binary_search(&point[axis]).is_ok())
                && unlisted.constraints.iter().all(|&index| (rules.constraints[index].holds)(point));
        }
        let last = self.axes.len() - 1;
        let value = point[self.axes[last]];
        self.seek(point, last, value).is_some_and(|row| row[last] == value)
    }

    /// The number of members, if they are listed or can be counted in `steps`.
    pub fn count(&self, rules: &Rules, steps: &mut u64) -> Option<u64> {
        let Some(unlisted) = &self.unlisted else { return Some(self.len() as u64) };
        let mut count = 0;
        let counting = unlisted.failing_first.visit_solutions(
            rules,
            &mut vec![0; rules.domains.len()],
            0,
            steps,
            &mut |_| {
                count += 1;
                Continue(())
            },
        );
        counting.is_continue().then_some(count)
    }

    /// Moves `point` to the first member that keeps this block's axes before `depth` and has at least `least` there.
    /// Without one, the axes from `depth` on are left undefined.
    pub fn first(&self, rules: &Rules, point: &mut [u32], depth: usize, least: u32) -> bool {
        if let Some(unlisted) = &self.unlisted {
            return unlisted.in_order.first(rules, point, depth, least);
        }
        let Some(row) = self.seek(point, depth, least) else { return false };
        self.place(row, point);
        true
    }

    /// Takes from `indexes`, which holds those of each axis, the ones that no member has.
    pub fn drop_unused(&self, indexes: &mut [Vec<u32>]) {
        if self.unlisted.is_some() {
            return;
        }
        for (depth, &axis) in self.axes.iter().enumerate() {
            let mut is_used = vec![false; indexes[axis].last().map_or(0, |&last| last as usize + 1)];
            for row in self.cells.chunks(self.axes.len()) {
                is_used[row[depth] as usize] = true;
            }
            indexes[axis].retain(|&index| is_used[index as usize]);
        }
    }

    /// Makes `point`, which was stepped away from the member `origin`, a member again: the most alike of a few, where
    /// keeping a stepped axis counts most. Under tight constraints no axis can move alone.
    pub fn repair(&self, rules: &Rules, point: &mut [u32], origin: &[u32], random: &mut SmallRng) {
        if self.axes.iter().all(|&axis| point[axis] == origin[axis]) || self.contains(rules, point) {
            return;
        }
        let worth = |(&axis, &index): (&usize, &u32)| {
            usize::from(index == point[axis]) * if index == origin[axis] { 1 } else { MOVED_AXIS_WEIGHT }
        };
        let rows = (0..REPAIR_DRAWS).map(|_| self.row(random.random_range(0..self.len())));
        if let Some(row) = rows.max_by_key(|row| self.axes.iter().zip(*row).map(worth).sum::<usize>()) {
            self.place(row, point);
        }
    }

    /// Moves `point` to a random member.
    pub fn draw(&self, rules: &Rules, point: &mut [u32], random: &mut SmallRng) {
        self.place(self.row(random.random_range(0..self.len())), point);
        if self.unlisted.is_none() {
            return;
        }
        // A short walk leads away from the stored sample. Two axes move at once to get along equalities.
        for _ in 0..self.axes.len() {
            let moved = [(); 2].map(|()| self.axes[random.random_range(0..self.axes.len())]);
            let before = moved.map(|axis| point[axis]);
            for axis in moved {
                point[axis] = rules.domains[axis].choose(random).copied().unwrap_or(point[axis]);
            }
            if !self.contains(rules, point) {
                point[moved[0]] = before[0];
                point[moved[1]] = before[1];
            }
        }
    }
}
