//! Covariances with a fixed list of points.

use foldhash::HashMap;

use super::cholesky::{Cholesky, add_scaled, dot};
use super::features::Feature;
use crate::space::Space;

/// Beyond this many cached similarities the cache is emptied, so that long axes do not fill the memory.
const MOST_CACHED: usize = 4096;

/// A point of one group.
#[derive(Clone)]
pub(super) struct Site<'a> {
    pub group: usize,
    pub point: &'a [u32],
    /// What earlier searches say of the point.
    pub hints: Vec<f64>,
    /// The variance of its score beyond the usual noise.
    pub noise: f64,
}

/// The values of the hyperparameters.
pub(super) struct Scales {
    pub weights: Vec<f64>,
    pub joint: f64,
    pub additive: f64,
    pub noise: f64,
    /// The variance of the effect of each hint.
    pub hints: f64,
    /// The variance of each group's level.
    pub level: f64,
    /// The correlation of each pair of groups.
    pub correlations: Vec<Vec<f64>>,
}

pub(super) struct Table {
    features: Vec<Feature>,
    pub scales: Scales,
    groups: Vec<usize>,
    /// The coordinate of each point, indexed by feature and then by point.
    pub coordinates: Vec<Vec<f64>>,
    /// The hints of each point, indexed by hint and then by point.
    pub hints: Vec<Vec<f64>>,
    /// For an axis and an index, its similarity to each point. Values recur, so this saves nearly every `exp`.
    pub similarity: HashMap<(usize, u32), Vec<f64>>,
    /// The covariances of interactions that `compare` found last.
    pub joint: Vec<f64>,
    /// The covariances of the effects of single axes that `compare` found last.
    pub additive: Vec<f64>,
    row: Vec<f64>,
}

impl Table {
    pub fn new(space: &Space, features: &[Feature], scales: Scales, sites: &[Site<'_>]) -> Self {
        let along = |feature: &Feature| {
            sites.iter().map(|site| feature.coordinate(space, site.point[feature.axis])).collect()
        };
        let hints = sites.first().map_or(0, |site| site.hints.len());
        Self {
            features: features.to_vec(),
            scales,
            groups: sites.iter().map(|site| site.group).collect(),
            coordinates: features.iter().map(along).collect(),
            hints: (0..hints).map(|hint| sites.iter().map(|site| site.hints[hint]).collect()).collect(),
            similarity: HashMap::default(),
            joint: vec![0.0; sites.len()],
            additive: vec![0.0; sites.len()],
            row: vec![0.0; sites.len()],
        }
    }

    /// The variance of the score at `site` before there is a result.
    pub fn variance(&self, site: &Site<'_>) -> f64 {
        let Scales { joint, additive, level, hints, .. } = self.scales;
        joint + additive + level + hints * dot(&site.hints, &site.hints)
    }

    /// Compares `point` with each point of the table, as if all were of one group.
    pub fn compare(&mut self, space: &Space, point: &[u32]) {
        if self.similarity.len() > MOST_CACHED {
            self.similarity.clear();
        }
        self.joint.fill(self.scales.joint);
        self.additive.fill(0.0);
        let per_axis = self.scales.additive / space.varied.len() as f64;
        for &axis in &space.varied {
            let similarity = self.similarity.entry((axis, point[axis])).or_insert_with(|| {
                let mut sums = vec![0.0; self.row.len()];
                for (f, feature) in
                    self.features.iter().enumerate().filter(|(_, feature)| feature.axis == axis)
                {
                    let own = feature.coordinate(space, point[axis]);
                    let weight = self.scales.weights[f];
                    for (sum, &other) in sums.iter_mut().zip(&self.coordinates[f]) {
                        *sum += weight * feature.distance(own, other);
                    }
                }
                sums.into_iter().map(|sum: f64| (-sum).exp()).collect()
            });
            for ((joint, additive), similarity) in
                self.joint.iter_mut().zip(&mut self.additive).zip(similarity.iter())
            {
                *joint *= similarity;
                *additive += per_axis * similarity;
            }
        }
    }

    /// The covariance of `site` with each point of the table.
    pub fn row(&mut self, space: &Space, site: &Site<'_>) -> &mut [f64] {
        self.compare(space, site.point);
        for (sum, (joint, additive)) in self.row.iter_mut().zip(self.joint.iter().zip(&self.additive)) {
            *sum = joint + additive;
        }
        if self.scales.level > 0.0 {
            let correlations = &self.scales.correlations[site.group];
            for (sum, &group) in self.row.iter_mut().zip(&self.groups) {
                *sum = *sum * correlations[group] + if group == site.group { self.scales.level } else { 0.0 };
            }
        }
        for (own, others) in site.hints.iter().zip(&self.hints) {
            add_scaled(&mut self.row, self.scales.hints * own, others);
        }
        &mut self.row
    }

    /// Factors the matrix of `sites`, with which the table must start.
    pub fn factor(&mut self, space: &Space, sites: &[Site<'_>]) -> Cholesky {
        let mut factor = Cholesky::default();
        let noise = self.scales.noise;
        for site in sites {
            factor.push(self.row(space, site), noise + site.noise);
        }
        factor
    }
}
