//! Looks for the point of most expected gain among about a thousand, however large the space is.

use foldhash::HashSet;
use rand::Rng;
use rand::rngs::SmallRng;

use super::posterior::Posterior;
use crate::constants::candidates::{
    DRAWS, HILL_CLIMBS, MOST_CHANGED_AXES, MOST_NEIGHBOURS, MOST_VALUES_PER_AXIS, MOVES, SHORTLIST_LENGTH,
};
use crate::constants::sharing::NEW_BUILD_WORTH;
use crate::space::{Point, Space};

pub(super) struct Shortlist<'a> {
    space: &'a Space,
    taken: &'a HashSet<Point>,
    /// The points that any group has taken, if there are several groups.
    built: Option<&'a HashSet<Point>>,
    posterior: Posterior<'a>,
    tried: HashSet<Point>,
    /// The best points so far, each with its expected improvement, of which the largest is first.
    pub candidates: Vec<(f64, Point)>,
}

impl<'a> Shortlist<'a> {
    pub fn new(
        space: &'a Space,
        taken: &'a HashSet<Point>,
        built: Option<&'a HashSet<Point>>,
        posterior: Posterior<'a>,
    ) -> Self {
        Self {
            built,
            space,
            taken,
            posterior,
            tried: HashSet::with_capacity_and_hasher(1024, Default::default()),
            candidates: Vec::new(),
        }
    }

    /// Adds `point`, which must be in the space, if it is new and among the best.
    pub fn consider(&mut self, point: Point) {
        if self.taken.contains(&point) || self.tried.contains(&point) {
            return;
        }
        let least = self.candidates.get(SHORTLIST_LENGTH - 1).map_or(-1.0, |candidate| candidate.0);
        let worth =
            if self.built.is_some_and(|built| !built.contains(&point)) { NEW_BUILD_WORTH } else { 1.0 };
        if let Some(gain) = self.posterior.expected_improvement(&point, least / worth) {
            let gain = gain * worth;
            self.candidates.insert(
                self.candidates.partition_point(|candidate| candidate.0 >= gain),
                (gain, point.clone()),
            );
            self.candidates.truncate(SHORTLIST_LENGTH);
        }
        self.tried.insert(point);
    }

    /// Considers the points that differ from `centre` on one axis.
    pub fn along_axes(&mut self, centre: &[u32], random: &mut SmallRng) {
        let space = self.space;
        let most = (MOST_NEIGHBOURS / space.varied.len()).clamp(2, MOST_VALUES_PER_AXIS);
        for &axis in &space.varied {
            let sorted = &space.sorted_indexes[axis];
            for &listed in sorted.iter().take(most) {
                let mut point = centre.to_vec();
                point[axis] =
                    if sorted.len() <= most { listed } else { space.step(axis, centre[axis], random) };
                if space.contains(&point) {
                    self.consider(point);
                }
            }
        }
    }

    /// Considers points near the `best` results and anywhere, then climbs from the candidates.
    pub fn everywhere(&mut self, best: &[&[u32]], random: &mut SmallRng) {
        let moves = if best.is_empty() { 0 } else { MOVES };
        for _ in 0..moves {
            let centre = best[((best.len() + 1) as f64).powf(random.random()) as usize - 1];
            if let Some(near) = self.space.near(centre, random.random_range(1..=MOST_CHANGED_AXES), random) {
                self.consider(near);
            }
        }
        for _ in 0..DRAWS {
            self.consider(self.space.draw(random));
        }
        let mut climbed: Vec<Point> = Vec::new();
        for _ in 0..HILL_CLIMBS {
            let Some((_, centre)) =
                self.candidates.iter().find(|candidate| !climbed.contains(&candidate.1)).cloned()
            else {
                break;
            };
            self.along_axes(&centre, random);
            climbed.push(centre);
        }
    }
}
