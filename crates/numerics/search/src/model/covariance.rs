//! How alike two points are expected to be, and learning that from results.
//!
//! Each axis has a likeness `exp(-Σ weight × distance)` over its features. The covariance is their product, for
//! interactions, plus their mean, for effects that hold everywhere (Duvenaud, Nickisch and Rasmussen, 2011).

use foldhash::HashMap;

use super::cholesky::{Cholesky, dot};
use super::features::{self, Feature};
use crate::Space;

/// Keeps the matrix well conditioned when measurements are exact.
const LEAST_NOISE: f64 = 1e-5;

/// A positive number with a log-normal prior.
struct Learned {
    usual: f64,
    /// The logarithm of value over `usual`.
    shift: f64,
    mean_square_slope: f64,
}

impl Learned {
    fn new(usual: f64) -> Self {
        Self { usual, shift: 0.0, mean_square_slope: 1.0 }
    }

    fn get(&self) -> f64 {
        self.usual * self.shift.exp()
    }

    /// A step of RMSProp up the posterior, given the likelihood's slope by the logarithm.
    fn climb(&mut self, slope: f64, prior_variance: f64) {
        let slope = slope - self.shift / prior_variance;
        self.mean_square_slope += 0.2 * (slope * slope - self.mean_square_slope);
        self.shift += 0.2 * slope / (self.mean_square_slope + 0.25).sqrt();
    }
}

pub(super) struct Covariance {
    pub features: Vec<Feature>,
    weights: Vec<Learned>,
    joint: Learned,
    additive: Learned,
    noise: Learned,
}

impl Covariance {
    pub fn new(space: &Space) -> Self {
        let features = features::of(space);
        let weights = features.iter().map(|feature| Learned::new(feature.usual_weight)).collect();
        Self {
            features,
            weights,
            joint: Learned::new(1.0),
            additive: Learned::new(0.5),
            noise: Learned::new(0.01),
        }
    }

    pub fn noise(&self) -> f64 {
        self.noise.get() + LEAST_NOISE
    }

    /// Of any point, before any result.
    pub fn variance(&self) -> f64 {
        self.joint.get() + self.additive.get()
    }

    /// One step towards the most probable settings (Rasmussen and Williams, 2006, equation 5.9).
    pub fn learn(&mut self, space: &Space, points: &[&[u32]], residuals: &[f64]) {
        let mut table = Table::new(space, self, points);
        let factor = table.factor(points);
        let solved = factor.solve(residuals.to_vec());
        let mut slopes = vec![0.0; self.weights.len()];
        let (mut joint, mut additive, mut noise) = (0.0, 0.0, 0.0);
        let (mut pull, mut distances) = (vec![0.0; points.len()], vec![0.0; points.len()]);
        for (i, mut misfit) in factor.inverse().into_iter().enumerate() {
            misfit.iter_mut().zip(&solved).for_each(|(entry, other)| *entry = solved[i] * other - *entry);
            misfit[i] /= 2.0;
            table.compare(points[i]);
            joint += dot(&misfit, &table.joint);
            additive += dot(&misfit, &table.additive);
            noise += misfit[i] * self.noise.get();
            for (f, feature) in self.features.iter().enumerate() {
                if f == 0 || self.features[f - 1].axis != feature.axis {
                    let parts =
                        table.likeness[&(feature.axis, points[i][feature.axis])].iter().zip(&table.joint);
                    for ((pull, misfit), (like, joint)) in pull.iter_mut().zip(&misfit).zip(parts) {
                        *pull = misfit * (joint + table.per_axis * like);
                    }
                }
                let coordinates = &table.coordinates[f];
                let own = coordinates[i];
                distances
                    .iter_mut()
                    .zip(&coordinates[..i])
                    .for_each(|(to, &other)| *to = feature.distance(own, other));
                slopes[f] -= table.weights[f] * dot(&pull[..i], &distances);
            }
        }
        self.weights.iter_mut().zip(slopes).for_each(|(weight, slope)| weight.climb(slope, 1.5));
        self.joint.climb(joint, 0.5);
        self.additive.climb(additive, 1.0);
        self.noise.climb(noise, 2.0);
    }
}

/// Covariances with a fixed list of points.
pub(super) struct Table<'a> {
    space: &'a Space,
    features: &'a [Feature],
    weights: Vec<f64>,
    joint_scale: f64,
    per_axis: f64,
    noise: f64,
    /// By feature, then point.
    coordinates: Vec<Vec<f64>>,
    /// For an axis and an index, its likeness to each point. Values recur, so this saves nearly every `exp`.
    likeness: HashMap<(usize, u32), Vec<f64>>,
    joint: Vec<f64>,
    additive: Vec<f64>,
    row: Vec<f64>,
}

impl<'a> Table<'a> {
    pub fn new(space: &'a Space, covariance: &'a Covariance, points: &[&[u32]]) -> Self {
        let along = |feature: &Feature| {
            points.iter().map(|point| feature.coordinate(space, point[feature.axis])).collect()
        };
        Self {
            space,
            features: &covariance.features,
            weights: covariance.weights.iter().map(Learned::get).collect(),
            joint_scale: covariance.joint.get(),
            per_axis: covariance.additive.get() / space.varied.len() as f64,
            noise: covariance.noise(),
            coordinates: covariance.features.iter().map(along).collect(),
            likeness: HashMap::default(),
            joint: vec![0.0; points.len()],
            additive: vec![0.0; points.len()],
            row: vec![0.0; points.len()],
        }
    }

    fn compare(&mut self, point: &[u32]) {
        self.joint.fill(self.joint_scale);
        self.additive.fill(0.0);
        for &axis in &self.space.varied {
            let likeness = self.likeness.entry((axis, point[axis])).or_insert_with(|| {
                let mut sums = vec![0.0; self.row.len()];
                for (f, feature) in
                    self.features.iter().enumerate().filter(|(_, feature)| feature.axis == axis)
                {
                    let (own, weight) = (feature.coordinate(self.space, point[axis]), self.weights[f]);
                    sums.iter_mut()
                        .zip(&self.coordinates[f])
                        .for_each(|(sum, &other)| *sum += weight * feature.distance(own, other));
                }
                sums.into_iter().map(|sum: f64| (-sum).exp()).collect()
            });
            let per_axis = self.per_axis;
            for ((joint, additive), like) in
                self.joint.iter_mut().zip(&mut self.additive).zip(likeness.iter())
            {
                *joint *= like;
                *additive += per_axis * like;
            }
        }
    }

    /// The covariance of `point` with each point of the table.
    pub fn row(&mut self, point: &[u32]) -> &mut [f64] {
        self.compare(point);
        self.row.iter_mut().zip(self.joint.iter().zip(&self.additive)).for_each(|(sum, (a, b))| *sum = a + b);
        &mut self.row
    }

    /// Factors the matrix of `points`, with which the table must start.
    pub fn factor(&mut self, points: &[&[u32]]) -> Cholesky {
        let (mut factor, noise) = (Cholesky::default(), self.noise);
        points.iter().for_each(|point| factor.push(self.row(point), noise));
        factor
    }
}
