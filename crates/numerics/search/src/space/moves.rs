//! Random points, and random moves between points.

use rand::Rng;
use rand::rngs::SmallRng;

use super::Space;
use super::axis::{Axis, Point};
use crate::constants::space::JUMP_PROBABILITY;

impl Space {
    /// A random point: uniform unless a block is both too large to list and very sparse.
    pub(crate) fn draw(&self, random: &mut SmallRng) -> Point {
        let mut point = vec![0; self.axes.len()];
        for axis in self.free_axes() {
            point[axis] = self.sorted_indexes[axis][random.random_range(0..self.sorted_indexes[axis].len())];
        }
        for block in &self.blocks {
            block.draw(&self.rules, &mut point, random);
        }
        point
    }

    /// How many possible values of `axis` are smaller than the one at `index`.
    pub(crate) fn rank(&self, axis: usize, index: u32) -> usize {
        let values = &self.axes[axis];
        self.sorted_indexes[axis].partition_point(|&other| values.value(other) < values.value(index))
    }

    /// Another index for `axis`: any, or one nearby, with every scale of distance equally likely.
    pub(crate) fn step(&self, axis: usize, index: u32, random: &mut SmallRng) -> u32 {
        let sorted = &self.sorted_indexes[axis];
        if matches!(self.axes[axis], Axis::Labels(_)) || random.random_bool(JUMP_PROBABILITY) {
            return sorted[random.random_range(0..sorted.len())];
        }
        let rank = self.rank(axis, index);
        let distance = (sorted.len() as f64).powf(random.random()) as usize;
        let stepped = if random.random() { rank + distance } else { rank.saturating_sub(distance) };
        sorted[stepped.min(sorted.len() - 1)]
    }

    /// `point` with up to `changes` axes stepped, and others if the constraints demand it; `None` if nothing moved.
    pub(crate) fn near(&self, point: &[u32], changes: usize, random: &mut SmallRng) -> Option<Point> {
        let varied = &self.varied;
        let mut near = point.to_vec();
        for _ in 0..changes.min(varied.len()) {
            let axis = varied[random.random_range(0..varied.len())];
            near[axis] = self.step(axis, point[axis], random);
        }
        for block in &self.blocks {
            block.repair(&self.rules, &mut near, point, random);
        }
        Some(near).filter(|near| near != point)
    }
}
