//! Looks for the point of most expected gain among about a thousand, however large the space is.

use foldhash::HashSet;
use rand::Rng;

use super::posterior::Posterior;
use crate::{Point, Random, Space};

const LENGTH: usize = 8;
/// Moves from the best results, random points, and leaders whose neighbours are tried.
const NEAR: usize = 150;
const DRAWS: usize = 100;
const CLIMBS: usize = 4;
/// An axis with more values than this is sampled.
const WHOLE_AXIS: usize = 40;
/// The most neighbours that are tried for one point.
const NEIGHBOURS: usize = 400;

pub(super) struct Shortlist<'a> {
    space: &'a Space,
    taken: &'a HashSet<Point>,
    posterior: Posterior<'a>,
    tried: HashSet<Point>,
    /// Most gain first.
    pub leaders: Vec<(f64, Point)>,
}

impl<'a> Shortlist<'a> {
    pub fn new(space: &'a Space, taken: &'a HashSet<Point>, posterior: Posterior<'a>) -> Self {
        Self {
            space,
            taken,
            posterior,
            tried: HashSet::with_capacity_and_hasher(1024, Default::default()),
            leaders: Vec::new(),
        }
    }

    /// `point` must be in the space.
    pub fn consider(&mut self, point: Point) {
        if self.taken.contains(&point) || self.tried.contains(&point) {
            return;
        }
        let least = self.leaders.get(LENGTH - 1).map_or(-1.0, |leader| leader.0);
        if let Some(gain) = self.posterior.gain(&point, least) {
            self.leaders
                .insert(self.leaders.partition_point(|leader| leader.0 >= gain), (gain, point.clone()));
            self.leaders.truncate(LENGTH);
        }
        self.tried.insert(point);
    }

    /// Considers the points that differ from `centre` on one axis.
    pub fn along_axes(&mut self, centre: &[u32], random: &mut Random) {
        let space = self.space;
        let most = (NEIGHBOURS / space.varied.len()).clamp(2, WHOLE_AXIS);
        for &axis in &space.varied {
            let ladder = &space.ladders[axis];
            for &listed in ladder.iter().take(most) {
                let mut point = centre.to_vec();
                point[axis] =
                    if ladder.len() <= most { listed } else { space.step(axis, centre[axis], random) };
                if space.contains(&point) {
                    self.consider(point);
                }
            }
        }
    }

    /// Considers points near the `best` results and anywhere, then climbs from the leaders.
    pub fn everywhere(&mut self, best: &[&[u32]], random: &mut Random) {
        for _ in 0..NEAR {
            let centre = best[((best.len() + 1) as f64).powf(random.random()) as usize - 1];
            if let Some(near) = self.space.near(centre, random.random_range(1..=3), random) {
                self.consider(near);
            }
        }
        // Where points have few neighbours, as in a sparse list, more are drawn to make up for it.
        let draws = if self.tried.len() < NEAR / 4 { 8 * DRAWS } else { DRAWS };
        for _ in 0..draws {
            self.consider(self.space.draw(random));
        }
        let mut climbed: Vec<Point> = Vec::new();
        for _ in 0..CLIMBS {
            let Some((_, centre)) = self.leaders.iter().find(|leader| !climbed.contains(&leader.1)).cloned()
            else {
                break;
            };
            self.along_axes(&centre, random);
            climbed.push(centre);
        }
    }
}
