//! How alike two groups are expected to be, and learning that from results.
//!
//! The covariance of two points is multiplied by the correlation of their groups (Bonilla, Chai and Williams,
//! 2008). It falls with the distance between the groups' values, and with each group's own oddness, so that a
//! group that is like no other is left to itself.

use super::features::{self, Feature};
use super::hyperparameter::Hyperparameter;
use crate::constants::settings::SHARED;
use crate::constants::sharing::{
    LEAST_CORRELATION, MOST_GROUPS, ODDNESS_PRIOR, ODDNESS_RATE, OWN_ODDNESS_PRIOR, OWN_ODDNESS_RATE,
};
use crate::groups::Groups;
use crate::history::Results;
use crate::space::Point;

pub(super) struct Likeness {
    features: Vec<Feature>,
    /// The coordinate of each group, indexed by group and then by feature.
    coordinates: Vec<Vec<f64>>,
    weights: Vec<Hyperparameter>,
    /// What all groups' oddness is multiplied by.
    usual_oddness: Hyperparameter,
    oddness: Vec<Hyperparameter>,
}

impl Likeness {
    pub fn new(Groups { values, value_space: space, .. }: &Groups) -> Self {
        let features = features::of_groups(space);
        let coordinates = |group: &Point| {
            features.iter().map(|feature| feature.coordinate(space, group[feature.axis])).collect()
        };
        Self {
            coordinates: values.iter().map(coordinates).collect(),
            weights: features.iter().map(Hyperparameter::weight_of).collect(),
            features,
            usual_oddness: Hyperparameter::new(ODDNESS_PRIOR),
            oddness: vec![Hyperparameter::new(OWN_ODDNESS_PRIOR); values.len()],
        }
    }

    fn oddness(&self, group: usize) -> f64 {
        self.usual_oddness.get() * self.oddness[group].get()
    }

    /// Each feature's weighted distance between two groups.
    fn distances(&self, a: usize, b: usize) -> impl Iterator<Item = f64> {
        let pairs = self.coordinates[a].iter().zip(&self.coordinates[b]);
        let weighted = self.features.iter().zip(&self.weights).zip(pairs);
        weighted.map(|((feature, weight), (&a, &b))| weight.get() * feature.distance(a, b))
    }

    pub fn correlation(&self, a: usize, b: usize) -> f64 {
        if a == b { 1.0 } else { (-self.unlikeness(a, b)).exp() }
    }

    /// The negative logarithm of the correlation of two different groups.
    fn unlikeness(&self, a: usize, b: usize) -> f64 {
        self.oddness(a) + self.oddness(b) + self.distances(a, b).sum::<f64>()
    }

    /// Whether the results have shown `group` to be like no other.
    pub fn is_unrelated(&self, group: usize) -> bool {
        let mut others = (0..self.oddness.len()).filter(|&other| other != group);
        others.all(|other| self.correlation(group, other) < LEAST_CORRELATION)
    }

    /// The groups that a choice for `group` learns from: itself, and then the most alike of those that have
    /// `results`, in that order.
    pub fn nearest(&self, group: usize, results: &[&Results]) -> Vec<usize> {
        let mut nearest: Vec<(f64, usize)> = Vec::new();
        for other in (0..results.len()).filter(|&other| other != group && !results[other].is_empty()) {
            let unlikeness = self.unlikeness(group, other);
            nearest.insert(nearest.partition_point(|near| near.0 <= unlikeness), (unlikeness, other));
            nearest.truncate(MOST_GROUPS - 1);
        }
        [group].into_iter().chain(nearest.into_iter().map(|(_, other)| other)).collect()
    }

    /// Takes a step, given the likelihood's slope by the logarithm of the correlation of each pair of `groups`.
    pub fn climb(&mut self, groups: &[usize], pair_slopes: &[Vec<f64>]) {
        let mut weight_slopes = vec![0.0; self.weights.len()];
        let mut oddness_slopes = vec![0.0; groups.len()];
        for (i, &a) in groups.iter().enumerate() {
            for (j, &b) in groups[..i].iter().enumerate() {
                let slope = pair_slopes[i][j] + pair_slopes[j][i];
                for (sum, distance) in weight_slopes.iter_mut().zip(self.distances(a, b)) {
                    *sum -= slope * distance;
                }
                oddness_slopes[i] -= slope * self.oddness(a);
                oddness_slopes[j] -= slope * self.oddness(b);
            }
        }
        for (weight, slope) in self.weights.iter_mut().zip(weight_slopes) {
            weight.climb(slope, SHARED.learning_rate);
        }
        self.usual_oddness.climb(oddness_slopes.iter().sum(), ODDNESS_RATE);
        for (&group, slope) in groups.iter().zip(oddness_slopes) {
            self.oddness[group].climb(slope, OWN_ODDNESS_RATE);
        }
    }
}
