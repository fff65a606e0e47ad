//! How alike two points are expected to be, and learning that from results.
//!
//! Each axis has a similarity `exp(-Σ weight × distance)` over its features. The covariance is their product, for
//! interactions, plus their mean, for effects that hold everywhere (Duvenaud, Nickisch and Rasmussen, 2011).

use foldhash::HashMap;

use super::cholesky::{Cholesky, dot};
use super::features::{self, Feature};
use super::sample::Sample;
use crate::constants::fitting::{
    ADDITIVE_PRIOR, DAMPING, JOINT_PRIOR, LEARNING_RATE, LEAST_NOISE, NEW_SLOPE_SHARE, NOISE_PRIOR, Prior,
    WEIGHT_LOG_VARIANCE,
};
use crate::space::Space;

/// A positive number that is fitted to the results.
struct Hyperparameter {
    prior: Prior,
    /// The logarithm of its value over the prior's median.
    shift: f64,
    mean_square_slope: f64,
}

impl Hyperparameter {
    fn new(prior: Prior) -> Self {
        Self { prior, shift: 0.0, mean_square_slope: 1.0 }
    }

    fn get(&self) -> f64 {
        self.prior.median * self.shift.exp()
    }

    /// Takes a step of RMSProp up the posterior, given the likelihood's slope by the logarithm.
    fn climb(&mut self, slope: f64) {
        let slope = slope - self.shift / self.prior.log_variance;
        self.mean_square_slope += NEW_SLOPE_SHARE * (slope * slope - self.mean_square_slope);
        self.shift += LEARNING_RATE * slope / (self.mean_square_slope + DAMPING).sqrt();
    }
}

pub(super) struct Covariance {
    pub features: Vec<Feature>,
    weights: Vec<Hyperparameter>,
    joint: Hyperparameter,
    additive: Hyperparameter,
    noise: Hyperparameter,
}

impl Covariance {
    pub fn new(space: &Space) -> Self {
        let features = features::of(space);
        let weights = features
            .iter()
            .map(|feature| {
                Hyperparameter::new(Prior { median: feature.usual_weight, log_variance: WEIGHT_LOG_VARIANCE })
            })
            .collect();
        Self {
            features,
            weights,
            joint: Hyperparameter::new(JOINT_PRIOR),
            additive: Hyperparameter::new(ADDITIVE_PRIOR),
            noise: Hyperparameter::new(NOISE_PRIOR),
        }
    }

    pub fn noise(&self) -> f64 {
        self.noise.get() + LEAST_NOISE
    }

    /// The variance of any point's score before there is a result.
    pub fn variance(&self) -> f64 {
        self.joint.get() + self.additive.get()
    }

    /// Takes `steps` steps towards the hyperparameters that explain `sample` best.
    pub fn fit(&mut self, space: &Space, sample: &Sample, steps: usize) {
        let residuals = sample.residuals(space, &self.features);
        for _ in 0..steps {
            self.gradient_step(space, &sample.points, &residuals);
        }
    }

    /// Takes one step towards the most probable hyperparameters (Rasmussen and Williams, 2006, equation 5.9).
    fn gradient_step(&mut self, space: &Space, points: &[&[u32]], residuals: &[f64]) {
        let mut table = Table::new(space, self, points);
        let factor = table.factor(points);
        let solved = factor.solve(residuals.to_vec());
        let mut slopes = vec![0.0; self.weights.len()];
        let mut joint = 0.0;
        let mut additive = 0.0;
        let mut noise = 0.0;
        let mut axis_slopes = vec![0.0; points.len()];
        let mut distances = vec![0.0; points.len()];
        for (i, mut covariance_slopes) in factor.inverse().into_iter().enumerate() {
            for (entry, other) in covariance_slopes.iter_mut().zip(&solved) {
                *entry = solved[i] * other - *entry;
            }
            covariance_slopes[i] /= 2.0;
            table.compare(points[i]);
            joint += dot(&covariance_slopes, &table.joint);
            additive += dot(&covariance_slopes, &table.additive);
            noise += covariance_slopes[i] * self.noise.get();
            for (f, feature) in self.features.iter().enumerate() {
                if f == 0 || self.features[f - 1].axis != feature.axis {
                    let parts =
                        table.similarity[&(feature.axis, points[i][feature.axis])].iter().zip(&table.joint);
                    for ((axis_slopes, covariance_slopes), (similarity, joint)) in
                        axis_slopes.iter_mut().zip(&covariance_slopes).zip(parts)
                    {
                        *axis_slopes = covariance_slopes * (joint + table.per_axis * similarity);
                    }
                }
                let coordinates = &table.coordinates[f];
                let own = coordinates[i];
                for (distance, &other) in distances.iter_mut().zip(&coordinates[..i]) {
                    *distance = feature.distance(own, other);
                }
                slopes[f] -= table.weights[f] * dot(&axis_slopes[..i], &distances);
            }
        }
        for (weight, slope) in self.weights.iter_mut().zip(slopes) {
            weight.climb(slope);
        }
        self.joint.climb(joint);
        self.additive.climb(additive);
        self.noise.climb(noise);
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
    /// The coordinate of each point, indexed by feature and then by point.
    coordinates: Vec<Vec<f64>>,
    /// For an axis and an index, its similarity to each point. Values recur, so this saves nearly every `exp`.
    similarity: HashMap<(usize, u32), Vec<f64>>,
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
            weights: covariance.weights.iter().map(Hyperparameter::get).collect(),
            joint_scale: covariance.joint.get(),
            per_axis: covariance.additive.get() / space.varied.len() as f64,
            noise: covariance.noise(),
            coordinates: covariance.features.iter().map(along).collect(),
            similarity: HashMap::default(),
            joint: vec![0.0; points.len()],
            additive: vec![0.0; points.len()],
            row: vec![0.0; points.len()],
        }
    }

    fn compare(&mut self, point: &[u32]) {
        self.joint.fill(self.joint_scale);
        self.additive.fill(0.0);
        for &axis in &self.space.varied {
            let similarity = self.similarity.entry((axis, point[axis])).or_insert_with(|| {
                let mut sums = vec![0.0; self.row.len()];
                for (f, feature) in
                    self.features.iter().enumerate().filter(|(_, feature)| feature.axis == axis)
                {
                    let own = feature.coordinate(self.space, point[axis]);
                    let weight = self.weights[f];
                    for (sum, &other) in sums.iter_mut().zip(&self.coordinates[f]) {
                        *sum += weight * feature.distance(own, other);
                    }
                }
                sums.into_iter().map(|sum: f64| (-sum).exp()).collect()
            });
            let per_axis = self.per_axis;
            for ((joint, additive), similarity) in
                self.joint.iter_mut().zip(&mut self.additive).zip(similarity.iter())
            {
                *joint *= similarity;
                *additive += per_axis * similarity;
            }
        }
    }

    /// The covariance of `point` with each point of the table.
    pub fn row(&mut self, point: &[u32]) -> &mut [f64] {
        self.compare(point);
        for (sum, (joint, additive)) in self.row.iter_mut().zip(self.joint.iter().zip(&self.additive)) {
            *sum = joint + additive;
        }
        &mut self.row
    }

    /// Factors the matrix of `points`, with which the table must start.
    pub fn factor(&mut self, points: &[&[u32]]) -> Cholesky {
        let mut factor = Cholesky::default();
        let noise = self.noise;
        for point in points {
            factor.push(self.row(point), noise);
        }
        factor
    }
}
