//! The configurations that exist, without ever listing their cross product.

mod axis;
mod block;
mod groups;
mod moves;
mod solver;

use std::sync::OnceLock;

use crate::constants::space::{COUNTING_STEPS, LISTING_STEPS};
pub use axis::{Axis, Barren, Constraint, Point};
use block::Block;
use groups::{diagnose, full_domains, narrow};
use solver::Rules;

/// A set of points that is not empty.
pub struct Space {
    pub(crate) axes: Vec<Axis>,
    rules: Rules,
    blocks: Vec<Block>,
    /// Each axis's block and its place there; `None` for an axis that is tied to no other.
    block_places: Vec<Option<(usize, usize)>>,
    /// Each axis's indexes that some point may have, by ascending value.
    pub(crate) sorted_indexes: Vec<Vec<u32>>,
    /// The axes with more than one possible value.
    pub(crate) varied: Vec<usize>,
    count: OnceLock<Option<u64>>,
}

impl Space {
    /// The points of the cross product that meet every constraint.
    pub fn constrained(axes: Vec<Axis>, mut constraints: Vec<Constraint>) -> Result<Space, Barren> {
        if axes.iter().any(|axis| axis.len() == 0) {
            return Err(Barren { constraint: None, is_proven: true });
        }
        for constraint in &mut constraints {
            // A constant ties nothing together.
            constraint.axes.retain(|&axis| axes[axis].len() > 1);
            constraint.axes.sort_unstable();
            constraint.axes.dedup();
        }
        let mut rules = Rules { constraints, domains: Vec::new() };
        match solve_blocks(&axes, &mut rules) {
            Ok(blocks) => Ok(Self::of(axes, rules, blocks)),
            Err(barren) => Err(diagnose(&axes, &mut rules, barren.is_proven)),
        }
    }

    /// The space of just these points, of which there must be at least one.
    pub fn listed(axes: Vec<Axis>, points: Vec<Point>) -> Space {
        let rules = Rules { constraints: Vec::new(), domains: full_domains(&axes) };
        let block = (!axes.is_empty())
            .then(|| Block::listed((0..axes.len()).collect(), points.iter().map(Vec::as_slice)));
        Self::of(axes, rules, block.into_iter().collect())
    }

    /// The whole cross product of this space's axes.
    pub(crate) fn unconstrained(&self) -> Space {
        Self::of(
            self.axes.clone(),
            Rules { constraints: Vec::new(), domains: full_domains(&self.axes) },
            Vec::new(),
        )
    }

    fn of(axes: Vec<Axis>, rules: Rules, blocks: Vec<Block>) -> Self {
        let mut block_places = vec![None; axes.len()];
        for (index, block) in blocks.iter().enumerate() {
            for (depth, &axis) in block.axes.iter().enumerate() {
                block_places[axis] = Some((index, depth));
            }
        }
        let mut sorted_indexes = rules.domains.clone();
        for block in &blocks {
            block.drop_unused(&mut sorted_indexes);
        }
        for (sorted, axis) in sorted_indexes.iter_mut().zip(&axes) {
            sorted.sort_by(|&a, &b| axis.value(a).total_cmp(&axis.value(b)));
        }
        let varied = (0..axes.len()).filter(|&axis| sorted_indexes[axis].len() > 1).collect();
        Self { axes, rules, blocks, block_places, sorted_indexes, varied, count: OnceLock::new() }
    }

    /// Whether `point` is in range and meets the constraints.
    pub fn contains(&self, point: &[u32]) -> bool {
        let is_allowed = |(&index, (domain, axis)): (&u32, (&Vec<u32>, &Axis))| {
            if domain.len() == axis.len() {
                (index as usize) < domain.len()
            } else {
                domain.binary_search(&index).is_ok()
            }
        };
        point.len() == self.axes.len()
            && point.iter().zip(self.rules.domains.iter().zip(&self.axes)).all(is_allowed)
            && self.blocks.iter().all(|block| block.contains(&self.rules, point))
    }

    /// The exact number of points, unless counting would take more than a few seconds or overflow.
    pub fn count(&self) -> Option<u64> {
        *self.count.get_or_init(|| {
            let mut steps = COUNTING_STEPS;
            let free = self.free_axes().map(|axis| Some(self.rules.domains[axis].len() as u64));
            let tied = self.blocks.iter().map(|block| block.count(&self.rules, &mut steps));
            free.chain(tied).try_fold(1u64, |product, count| product.checked_mul(count?))
        })
    }

    /// Every point, lazily, with the last axis changing fastest.
    pub fn points(&self) -> impl Iterator<Item = Point> + '_ {
        let mut last: Option<Point> = None;
        std::iter::from_fn(move || {
            last = self.after(last.take());
            last.clone()
        })
        .fuse()
    }

    /// The point that follows `last` in the order of `points`; after `None`, the first.
    pub(crate) fn after(&self, last: Option<Point>) -> Option<Point> {
        let (mut point, kept) = match last {
            None => (vec![0; self.axes.len()], 0),
            Some(mut point) => {
                let moved = (0..point.len()).rfind(|&axis| {
                    let least = point[axis] + 1;
                    self.raise(&mut point, axis, least)
                })?;
                (point, moved + 1)
            }
        };
        for axis in kept..point.len() {
            // Raising an axis also resets the rest of its block.
            let is_done = self.block_places[axis]
                .is_some_and(|(block, depth)| depth > 0 && self.blocks[block].axes[depth - 1] + 1 >= kept);
            if !is_done {
                self.raise(&mut point, axis, 0);
            }
        }
        Some(point)
    }

    /// Moves `axis` of `point` to its first possible index from `least` on, and says whether there is one.
    fn raise(&self, point: &mut [u32], axis: usize, least: u32) -> bool {
        if let Some((block, depth)) = self.block_places[axis] {
            return self.blocks[block].first(&self.rules, point, depth, least);
        }
        let domain = &self.rules.domains[axis];
        let Some(&index) = domain.get(domain.partition_point(|&index| index < least)) else { return false };
        point[axis] = index;
        true
    }

    fn free_axes(&self) -> impl Iterator<Item = usize> {
        (0..self.axes.len()).filter(|&axis| self.block_places[axis].is_none())
    }
}

/// A block for each group of axes that the constraints tie together.
fn solve_blocks(axes: &[Axis], rules: &mut Rules) -> Result<Vec<Block>, Barren> {
    let all = rules.constraints.len();
    let groups = narrow(axes, rules, all).ok_or(Barren { constraint: None, is_proven: true })?;
    let steps = LISTING_STEPS / groups.len().max(1) as u64;
    groups.into_iter().map(|(axes, constraints)| Block::solve(rules, axes, constraints, steps)).collect()
}
