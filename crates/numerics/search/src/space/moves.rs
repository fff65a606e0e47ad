//! Random points, and random moves between points.

use rand::Rng;

use super::{Axis, Point, Space};
use crate::Random;

impl Space {
    /// A random point: uniform unless a block is both too large to list and very sparse.
    pub(crate) fn draw(&self, random: &mut Random) -> Point {
        let mut point = vec![0; self.axes.len()];
        for axis in self.free_axes() {
            point[axis] = self.ladders[axis][random.random_range(0..self.ladders[axis].len())];
        }
        self.blocks.iter().for_each(|block| block.draw(&self.rules, &mut point, random));
        point
    }

    /// Where `index` stands on the ladder of `axis`.
    pub(crate) fn rung(&self, axis: usize, index: u32) -> usize {
        let values = &self.axes[axis];
        self.ladders[axis].partition_point(|&other| values.value(other) < values.value(index))
    }

    /// Another index for `axis`: any, or one nearby, with every scale of distance equally likely.
    pub(crate) fn step(&self, axis: usize, index: u32, random: &mut Random) -> u32 {
        let ladder = &self.ladders[axis];
        if matches!(self.axes[axis], Axis::Labels(_)) || random.random_bool(0.3) {
            return ladder[random.random_range(0..ladder.len())];
        }
        let (rung, distance) = (self.rung(axis, index), (ladder.len() as f64).powf(random.random()) as usize);
        ladder[if random.random() { rung + distance } else { rung.saturating_sub(distance) }
            .min(ladder.len() - 1)]
    }

    /// `point` with up to `changes` axes stepped, and others if the constraints demand it; `None` if nothing moved.
    pub(crate) fn near(&self, point: &[u32], changes: usize, random: &mut Random) -> Option<Point> {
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
