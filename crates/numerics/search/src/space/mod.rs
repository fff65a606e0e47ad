//! The configurations that exist, without ever listing their cross product.

mod block;
mod groups;
mod moves;
mod solver;

use std::sync::OnceLock;

use block::Block;
use groups::{blame, narrow, whole};
use solver::Rules;

/// About a second of calls to constraints.
const STEPS: u64 = 5_000_000;

/// A configuration: an index into each axis.
pub type Point = Vec<u32>;

/// The values of one parameter.
#[derive(Clone, Debug)]
pub enum Axis {
    /// Distinct numbers, in any order.
    Numbers(Vec<f64>),
    /// So many values that have no order.
    Labels(usize),
}

/// A condition that every point must meet.
pub struct Constraint {
    /// The axes that `holds` reads.
    pub axes: Vec<usize>,
    /// Gets a whole point, whose other axes may hold any index in range.
    #[allow(clippy::type_complexity)]
    pub holds: Box<dyn Fn(&[u32]) -> bool + Send + Sync>,
}

/// The constraints leave no point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Barren {
    /// The one that leaves nothing, alone or with those before it, if known.
    pub constraint: Option<usize>,
    /// False if looking for a point was given up after a few seconds.
    pub is_proven: bool,
}

/// A set of points that is not empty.
pub struct Space {
    pub(crate) axes: Vec<Axis>,
    rules: Rules,
    blocks: Vec<Block>,
    /// Each axis's block and its place there; `None` for an axis that is tied to no other.
    homes: Vec<Option<(usize, usize)>>,
    /// Each axis's indexes that some point may have, by ascending value.
    pub(crate) ladders: Vec<Vec<u32>>,
    /// The axes with more than one rung.
    pub(crate) varied: Vec<usize>,
    count: OnceLock<Option<u64>>,
}

impl Axis {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Labels(count) => *count,
        }
    }

    pub(crate) fn value(&self, index: u32) -> f64 {
        match self {
            Self::Numbers(values) => values[index as usize],
            Self::Labels(_) => f64::from(index),
        }
    }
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
        let all = rules.constraints.len();
        let solved = narrow(&axes, &mut rules, all).ok_or(true).and_then(|groups| {
            let steps = STEPS * 2 / groups.len().max(1) as u64;
            groups
                .into_iter()
                .map(|(axes, constraints)| Block::solve(&rules, axes, constraints, steps))
                .collect()
        });
        match solved {
            Ok(blocks) => Ok(Self::of(axes, rules, blocks)),
            Err(is_proven) => Err(blame(&axes, &mut rules, is_proven)),
        }
    }

    /// Just these points, of which there must be at least one.
    pub fn listed(axes: Vec<Axis>, points: Vec<Point>) -> Space {
        let rules = Rules { constraints: Vec::new(), domains: whole(&axes) };
        let block = (!axes.is_empty())
            .then(|| Block::listed((0..axes.len()).collect(), points.iter().map(Vec::as_slice)));
        Self::of(axes, rules, block.into_iter().collect())
    }

    fn of(axes: Vec<Axis>, rules: Rules, blocks: Vec<Block>) -> Self {
        let mut homes = vec![None; axes.len()];
        for (index, block) in blocks.iter().enumerate() {
            block.axes.iter().enumerate().for_each(|(depth, &axis)| homes[axis] = Some((index, depth)));
        }
        let mut ladders = rules.domains.clone();
        blocks.iter().for_each(|block| block.drop_unused(&mut ladders));
        for (ladder, axis) in ladders.iter_mut().zip(&axes) {
            ladder.sort_by(|&a, &b| axis.value(a).total_cmp(&axis.value(b)));
        }
        let varied = (0..axes.len()).filter(|&axis| ladders[axis].len() > 1).collect();
        Self { axes, rules, blocks, homes, ladders, varied, count: OnceLock::new() }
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
            let mut steps = 4 * STEPS;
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
            let is_done = self.homes[axis]
                .is_some_and(|(block, depth)| depth > 0 && self.blocks[block].axes[depth - 1] + 1 >= kept);
            if !is_done {
                self.raise(&mut point, axis, 0);
            }
        }
        Some(point)
    }

    fn raise(&self, point: &mut [u32], axis: usize, least: u32) -> bool {
        if let Some((block, depth)) = self.homes[axis] {
            return self.blocks[block].first(&self.rules, point, depth, least);
        }
        let domain = &self.rules.domains[axis];
        domain.get(domain.partition_point(|&index| index < least)).map(|&index| point[axis] = index).is_some()
    }

    fn free_axes(&self) -> impl Iterator<Item = usize> {
        (0..self.axes.len()).filter(|&axis| self.homes[axis].is_none())
    }
}
